"""Speed-ups at equal certified accuracy. A ratio needs two certified answers."""

import math
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.results import (
    Instance,
    Race,
    Results,
    certified_time,
    gap_of,
    grouped,
    most_accurate,
)
from svmbench._report.tables import cells

_NO_RATIO = TableCell("no ratio", tone="aside")


@dataclass(frozen=True)
class Duel:
    """Two solvers on one problem."""

    instance: Instance  # the baseline's
    ours: Record
    baseline: Record

    @property
    def ratio(self) -> float | None:
        ours, baseline = certified_time(self.ours), certified_time(self.baseline)
        return baseline / ours if max(ours, baseline) < math.inf else None

    @property
    def label(self) -> str:
        ours, setup = self.ours, self.instance.setup.label
        pair = f"{ours.solver} / {self.baseline.solver}"
        if ours.threads != self.baseline.threads:
            pair = f"{ours.solver} on {ours.threads} threads / 1"
        label = f"{text.capitalised(ours.kernel)}, gap {text.target(ours.tol)}: {pair}"
        return f"{label} ({setup})" if setup else label


def speedups(results: Results) -> Table:
    rows = []
    for label, duels in all_duels(results):
        for duel in duels:
            ratio = cells.number(duel.ratio, text.ratio) if duel.ratio else _NO_RATIO
            row = [
                *(TableCell(duel.instance.label), ratio),
                *(_time(duel.ours, None), _time(duel.baseline, duel.instance)),
                *(cells.memory(duel.ours), cells.memory(duel.baseline)),
            ]
            rows.append(Row(label, row))
        ratios = [duel.ratio for duel in duels if duel.ratio]
        if ratios and len(duels) > 1:
            over = "" if len(ratios) == len(duels) else f", {len(ratios)} of {len(duels)}"
            mean = statistics.geometric_mean(ratios)
            row = [
                TableCell(f"geometric mean{over}", tone="best"),
                TableCell(text.ratio(mean), mean, "best"),
            ]
            rows.append(Row(label, row + [TableCell()] * 4))
    return Table(
        title="Speed-up on each problem",
        caption=(
            "For A / B, the baseline B's time over A's, where both certified the gap. One that did "
            "not shows its best gap and the time that this took, and gives no ratio. "
            "MiB is peak memory."
        ),
        group_header="comparison",
        headers=["problem", "speed-up", "time", "baseline's time", "MiB", "baseline's MiB"],
        rows=rows,
    )


def speedup_summary(results: Results) -> Table:
    rows = []
    for label, duels in all_duels(results):
        ratios = [duel.ratio for duel in duels if duel.ratio]
        spread = [statistics.geometric_mean(ratios), min(ratios), max(ratios)] if ratios else []
        row = [
            TableCell(label),
            *([cells.number(value, text.ratio) for value in spread] or [_NO_RATIO] * 3),
            cells.count(len(duels)),
            cells.count(sum(duel.ours.status != "certified" for duel in duels)),
            cells.count(sum(duel.baseline.status != "certified" for duel in duels)),
        ]
        rows.append(Row("", row))
    return Table(
        title="Speed-ups",
        caption=(
            "For A / B, B's time over A's at equal certified accuracy: the geometric mean and the "
            "range, over the problems on which both were certified. Above 1, A is faster."
        ),
        headers=["comparison", "mean", "least", "most", "problems", "missed", "baseline missed"],
        rows=rows if len(results.problems) > 1 else [],
    )


def all_duels(results: Results) -> Iterable[tuple[str, list[Duel]]]:
    races = [
        race for each in results.instances if not each.is_infeasible for race in each.races.values()
    ]
    duels = [Duel(race.instance, *pair) for race in races for pair in _pairs(results, race)]
    for alike in grouped(
        races, lambda r: (r.instance.problem_id, r.instance.setup.hardware, r.tol)
    ).values():
        duels += _over_one_thread(alike)

    def place(duel: Duel) -> tuple[Any, ...]:
        ours, ranks = (
            duel.ours,
            map(results.solvers.index, (duel.ours.solver, duel.baseline.solver)),
        )
        return ours.threads, ours.kernel != "linear", ours.kernel, -ours.tol, *ranks

    return grouped(sorted(duels, key=place), lambda duel: duel.label).items()


def _pairs(results: Results, race: Race) -> Iterator[tuple[Record, Record]]:
    """Who is measured against whom. Of our own solvers, the one that users get by default stands
    for all: picking the winner of each race afterwards would flatter them."""
    cells = list(race.cells.values())
    if results.has_baseline:
        yield from ((r, base) for base in cells if base.is_baseline for r in cells if r is not base)
        return
    for ours in (record for record in cells if record.role == "ours"):
        if results.is_users_own(ours.solver):
            others = (r for r in cells if r.role != "ours" or not results.is_users_own(r.solver))
            yield from ((ours, other) for other in others)
        elif ours.solver == results.default or results.default not in race.cells:
            yield from ((ours, other) for other in cells if other.role != "ours")


def _over_one_thread(races: list[Race]) -> Iterator[Duel]:
    for single in (race for race in races if race.instance.setup.threads == 1):
        for solver, baseline in single.cells.items():
            several = (r.cells[solver] for r in races if r is not single and solver in r.cells)
            yield from (Duel(single.instance, ours, baseline) for ours in several)


def _time(record: Record, instance: Instance | None) -> TableCell:
    if record.status == "certified":
        return cells.time_to_target(record)
    # A cell that was killed has no gap, but the same solver may have one at a looser target.
    looser = (r for r in (instance.tuned if instance else []) if r.solver == record.solver)
    best = most_accurate([record, *(r for r in looser if r.tol > record.tol)])
    outcome = "missed" if record.status == "inaccurate" else cells.verdict(record).text
    if not record.tried:
        outcome += ", after an easier cell timed out"
    elif gap_of(best) < math.inf:
        spent = "the search" if best.seconds is None else text.duration(best.seconds)
        outcome += f": gap {text.bound(gap_of(best))} in {spent}"
    elif record.status == "time_limit" and record.time_limit:
        outcome += f" at {record.time_limit:g} s"
    return TableCell(outcome, tone="failed")
