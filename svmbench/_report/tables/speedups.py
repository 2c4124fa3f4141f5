"""Speed-up over each peer at equal certified accuracy. A ratio needs two certified answers."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.results import (
    OWN_SOLVERS,
    Instance,
    Results,
    certified_time,
    gap_of,
    grouped,
    most_accurate,
)
from svmbench._report.tables import cells

_MILLION = 1_000_000
_NO_RATIO = TableCell("no ratio", tone="aside")


@dataclass(frozen=True)
class Comparison:
    kernel: str
    ours: tuple[str, ...]  # the fastest of these
    tol: float
    peer: str
    peer_tol: float | None = None  # where the peer is let off with a looser gap
    threads: int | None = None  # where ours has so many, and the peer has one
    rows: tuple[float, float] = (0, math.inf)

    @property
    def label(self) -> str:
        ours = self.ours[0] if len(self.ours) == 1 else "our fastest"
        pair = f"{ours} on {self.threads} threads / 1" if self.threads else f"{ours} / {self.peer}"
        looser = f" ({self.peer}: {text.target(self.peer_tol)})" if self.peer_tol else ""
        return f"{text.capitalised(self.kernel)}, gap {text.target(self.tol)}{looser}: {pair}"


COMPARISONS = (
    Comparison("linear", ("smo",), 1e-6, "libsvm"),
    Comparison("linear", OWN_SOLVERS, 1e-4, "liblinear", rows=(0, _MILLION)),
    Comparison("linear", ("interior-point",), 1e-8, "primal-qp"),
    Comparison("gaussian", ("smo",), 1e-4, "libsvm"),
    Comparison("gaussian", ("smo",), 1e-4, "intelex"),
    Comparison("gaussian", ("smo",), 1e-4, "smo", threads=2),
    Comparison("linear", OWN_SOLVERS, 1e-8, "liblinear", 1e-4, rows=(_MILLION, math.inf)),
)


@dataclass(frozen=True)
class Match:
    """One comparison on one problem."""

    instance: Instance  # the peer's
    ours: Record
    peer: Record

    @property
    def ratio(self) -> float | None:
        ours, peer = certified_time(self.ours), certified_time(self.peer)
        return peer / ours if max(ours, peer) < math.inf else None


def speedups(results: Results) -> Table:
    rows = []
    for label, matches in _all_matches(results):
        for match in matches:
            ratio = cells.number(match.ratio, text.ratio) if match.ratio else _NO_RATIO
            row = [
                *(TableCell(match.instance.label), ratio),
                *(
                    TableCell(match.ours.solver),
                    _time(match.ours, None),
                    _time(match.peer, match.instance),
                ),
                *(cells.memory(match.ours), cells.memory(match.peer)),
            ]
            rows.append(Row(label, row))
        ratios = [match.ratio for match in matches if match.ratio]
        if ratios and len(matches) > 1:
            over = "" if len(ratios) == len(matches) else f", {len(ratios)} of {len(matches)}"
            mean = statistics.geometric_mean(ratios)
            row = [
                TableCell(f"geometric mean{over}", tone="best"),
                TableCell(text.ratio(mean), mean, "best"),
            ]
            rows.append(Row(label, row + [TableCell()] * 5))
    return Table(
        title="Speed-up on each problem",
        caption=(
            "The peer's time over ours, where both certified the gap. One that did not shows its "
            "best gap and the time that this took, and gives no ratio. MiB is peak memory."
        ),
        group_header="comparison",
        headers=["problem", "speed-up", "ours", "our time", "peer's time", "our MiB", "peer's MiB"],
        rows=rows,
    )


def speedup_summary(results: Results) -> Table:
    rows = []
    for label, matches in _all_matches(results):
        ratios = [match.ratio for match in matches if match.ratio]
        spread = [statistics.geometric_mean(ratios), min(ratios), max(ratios)] if ratios else []
        row = [
            TableCell(label),
            *([cells.number(value, text.ratio) for value in spread] or [_NO_RATIO] * 3),
            cells.count(len(matches)),
            cells.count(sum(match.ours.status != "certified" for match in matches)),
            cells.count(sum(match.peer.status != "certified" for match in matches)),
        ]
        rows.append(Row("", row))
    return Table(
        title="Speed-up over each peer",
        caption=(
            "The peer's time over ours at equal certified accuracy: the geometric mean and the "
            "range, over the problems on which both were certified. Above 1, ours is faster."
        ),
        headers=["comparison", "mean", "least", "most", "problems", "ours missed", "peer missed"],
        rows=rows if len(results.problems) > 1 else [],
    )


def _all_matches(results: Results) -> Iterator[tuple[str, list[Match]]]:
    for comparison in COMPARISONS:
        by_setup = grouped(_matches(results, comparison), lambda match: match.instance.setup)
        for setup, matches in by_setup.items():
            yield comparison.label + (f" ({setup.label})" if setup.label else ""), matches


def _matches(results: Results, comparison: Comparison) -> Iterator[Match]:
    instances = {(c.problem_id, c.setup.hardware, c.setup.threads): c for c in results.instances}
    least, beyond = comparison.rows
    for (problem_id, hardware, threads), instance in instances.items():
        if instance.family.kernel != comparison.kernel or not least <= instance.n < beyond:
            continue
        if instance.is_infeasible or (comparison.threads and threads != 1):
            continue
        our_instance = instances.get((problem_id, hardware, comparison.threads or threads))
        ours = _entered(our_instance, comparison.ours, comparison.tol)
        peer = _entered(instance, (comparison.peer,), comparison.peer_tol or comparison.tol)
        if ours and peer:
            yield Match(instance, ours, peer)


def _entered(instance: Instance | None, solvers: tuple[str, ...], tol: float) -> Record | None:
    """The fastest of these solvers or, if none was certified, the closest."""
    race = instance.races.get(tol) if instance else None
    records = [race.cells[solver] for solver in solvers if solver in race.cells] if race else []
    return min(records, key=lambda r: (certified_time(r), gap_of(r)), default=None)


def _time(record: Record, instance: Instance | None) -> TableCell:
    if record.status == "certified":
        return cells.time_to_target(record)
    # A cell that was killed has no gap, but the same solver may have one at a looser target.
    looser = (r for r in (instance.tuned if instance else []) if r.solver == record.solver)
    best = most_accurate([record, *(r for r in looser if r.tol > record.tol)])
    outcome = "missed" if record.status == "inaccurate" else cells.verdict(record).text
    if gap_of(best) < math.inf:
        spent = "the search" if best.seconds is None else text.duration(best.seconds)
        outcome += f": gap {text.bound(gap_of(best))} in {spent}"
    elif record.status == "time_limit" and record.tried and record.time_limit:
        outcome += f" at {record.time_limit:g} s"
    return TableCell(outcome, tone="failed")
