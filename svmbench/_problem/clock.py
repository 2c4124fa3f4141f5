"""A clock that stands still while Numba compiles, so that no limit or timing pays for that."""

import time

_compile_seconds = 0.0


def now() -> float:
    """Seconds from an arbitrary start."""
    return time.perf_counter() - _compile_seconds


def discount(seconds: float) -> None:
    global _compile_seconds
    _compile_seconds += seconds


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = now() + seconds

    @property
    def remaining(self) -> float:
        return max(self._end - now(), 0.0)

    @property
    def passed(self) -> bool:
        return now() >= self._end

    def expire_unless_there_is(self, seconds: float) -> None:
        """Pass now, if work that cannot be interrupted would run beyond the end."""
        if seconds > self.remaining:
            self._end = min(self._end, now())
