"""Ranking solvers over many problems."""

import math
import statistics
from dataclasses import dataclass

from svmbench._records import Record
from svmbench._report.results import Arena, Race, certified_time, gap_of, grouped

SHIFT = 1e-3  # seconds; the usual 10 s would make every millisecond solve look alike
_NEAR = 1.1  # the same solve varies by this factor from one run to the next
_FAR = 1.5  # no spread makes a tie of medians that differ by this factor


@dataclass(frozen=True)
class Rank:
    solver: str
    entered: int  # problems that it supports
    certified: int
    wins: int  # a tie for first counts for each
    mean_seconds: float  # shifted geometric mean, with failures charged the limit
    median_gap: float


def standings(arena: Arena) -> list[Rank]:
    """Best first. Reliability comes before speed, so declining hard problems gains nothing."""
    cells = [record for race in arena.races for record in race.cells.values()]
    longest = max(record.seconds or 0.0 for record in cells)
    winners = [record.solver for race in arena.races for record in leaders(race)]
    table = [
        Rank(
            solver=solver,
            entered=len(records),
            certified=sum(record.status == "certified" for record in records),
            wins=winners.count(solver),
            mean_seconds=shifted_geometric_mean([_charge(record, longest) for record in records]),
            median_gap=statistics.median_high(map(gap_of, records)),
        )
        for solver, records in grouped(cells, lambda record: record.solver).items()
    ]
    return sorted(table, key=lambda s: (-s.certified, s.mean_seconds, s.median_gap, s.solver))


def shifted_geometric_mean(seconds: list[float]) -> float:
    return statistics.geometric_mean(value + SHIFT for value in seconds) - SHIFT


def is_clear(difference: float, first: Record, second: Record) -> bool:
    """Whether a difference between two medians is more than their spreads explain."""
    return abs(difference) > (first.seconds_spread or 0.0) + (second.seconds_spread or 0.0)


def is_tie(first: Record, second: Record) -> bool:
    """Whether two certified times are too near to call."""
    a, b = certified_time(first), certified_time(second)
    if max(a, b) >= _FAR * min(a, b):
        return False
    return is_near(a, b) or not is_clear(a - b, first, second)


def leaders(race: Race) -> list[Record]:
    """The fastest to a certified answer, and those that tie with it."""
    return [record for record in race.finishers if is_tie(race.finishers[0], record)]


def front_runners(table: list[Rank]) -> list[Rank]:
    """The first of the standings, and those that are level with it."""
    first = table[0]
    alike = (rank for rank in table if rank.certified == first.certified)
    return [rank for rank in alike if is_near(first.mean_seconds, rank.mean_seconds)]


def is_near(seconds: float, other: float) -> bool:
    return max(seconds, other) < _NEAR * min(seconds, other)


def _charge(record: Record, longest: float) -> float:
    """A failure costs its time limit; without one, ten times the longest that anything took."""
    seconds = certified_time(record)
    if seconds < math.inf:
        return seconds
    return max(record.time_limit or 10 * longest, record.seconds or 0.0)
