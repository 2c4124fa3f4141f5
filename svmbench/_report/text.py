"""Numbers rounded to what is known, and the small parts of sentences."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

ROUNDING = 1e-15  # a relative size below this is float64's own noise


def printable(text: str) -> str:
    """One line without control characters, which could move a cursor or end a table's row."""
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Iterable[str]) -> str:
    """'a, b and c'."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def target(tol: float) -> str:
    """'1e-4', '2.5e-3'."""
    return f"{Decimal(f'{tol:.6g}').normalize():e}".replace("+", "").removesuffix("e0")


def bound(size: float) -> str:
    """A gap or a distance. It is rounded up, so that a miss never reads as a hit."""
    if size < ROUNDING:
        return f"<{target(ROUNDING)}"
    if math.isinf(size):
        return "∞"
    rounded = Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{size:.12g}")
    return f"{rounded:.1e}".replace("+", "")


def objective(value: float, gap: float | None) -> str:
    """The digits that the gap proves, and the first that it does not."""
    proven = 0 if gap is None or gap >= 1 else int(-math.log10(max(gap, ROUNDING)))
    digits = min(max(proven + 1, 3), 10)
    return significant(value, digits).replace(",", "")


def significant(value: float, digits: int = 2) -> str:
    rounded = Decimal(f"{value:.{digits - 1}e}")
    if value == 0:
        return "0"
    return f"{rounded:,f}" if 1e-3 <= abs(value) < 1e9 else f"{rounded:e}".replace("+", "")


def duration(seconds: float) -> str:
    """Two digits: repeats of one solve seldom agree on a third."""
    return f"{significant(1000 * seconds)} ms" if seconds < 0.995 else f"{significant(seconds)} s"


def ratio(value: float) -> str:
    """Rounded down, so that it never flatters."""
    rounded = Context(prec=2, rounding=ROUND_FLOOR).create_decimal(f"{value:.12g}")
    return f"{significant(float(rounded))}×"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if share in (0, 1):
        return f"{share:.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}"
