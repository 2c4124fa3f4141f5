"""What changed between two runs, cell by cell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console

from svmbench._problem import InputError
from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.formats import terminal
from svmbench._report.results import Instance, Results, certified_time, gap_of, grouped
from svmbench._report.standings import is_clear
from svmbench._report.tables import cells

_GAP_FACTOR = 10  # by which a gap that missed its target both times must move to count
_TIME_FACTOR = 1.1  # runs on different days differ by more than the repeats within one
_BOUND_SLACK = 1e-9  # relative rounding allowed between two runs' bounds
_MOST_TIMES = 20
_PROVEN = ("certified", "infeasible")


@dataclass(frozen=True)
class Change:
    instance: Instance
    old: Record
    new: Record

    @property
    def lost(self) -> bool:
        return _is_worse(self.new, self.old) or self.contradicts

    @property
    def gained(self) -> bool:
        return _is_worse(self.old, self.new) and not self.lost

    @property
    def contradicts(self) -> bool:
        """Two certificates of one problem whose bounds do not overlap: one of them is wrong."""
        pair = (self.old, self.new)
        if any(record.status != "certified" for record in pair):
            return False
        lower = max(-math.inf if r.lower_bound is None else r.lower_bound for r in pair)
        upper = min(math.inf if r.objective is None else r.objective for r in pair)
        return lower - upper > _BOUND_SLACK * (self.new.gap_scale or abs(upper))

    @property
    def time_factor(self) -> float | None:
        """New over old, where both are times to a certified answer on one machine."""
        old, new = certified_time(self.old), certified_time(self.new)
        is_comparable = self.old.hardware == self.new.hardware and max(old, new) < math.inf
        return new / old if is_comparable else None

    @property
    def has_spreads(self) -> bool:
        return self.old.seconds_spread is not None and self.new.seconds_spread is not None

    @property
    def time_moved(self) -> bool:
        factor = self.time_factor
        if factor is None or not self.has_spreads or max(factor, 1 / factor) < _TIME_FACTOR:
            return False
        return is_clear(certified_time(self.new) - certified_time(self.old), self.old, self.new)


def changes(new: Sequence[Record], old: Sequence[Record]) -> list[Change]:
    """The cells that both runs hold. Of several machines' records, the same machine's is taken."""
    earlier = grouped(Results(old).records, _identity)
    return [
        Change(instance, max(found, key=lambda r: r.hardware == record.hardware), record)
        for instance in Results(new).instances
        for record in instance.tuned + instance.shipped
        if (found := earlier.get(_identity(record)))
    ]


def print_changes(new: Sequence[Record], old: Sequence[Record], console: Console) -> bool:
    """Print what changed, and return whether accuracy was lost."""
    shared = changes(new, old)
    if not shared:
        raise InputError(
            "the two runs have no cell in common; "
            "compare runs of the same data, settings, solvers and targets"
        )
    lost, gained = [c for c in shared if c.lost], [c for c in shared if c.gained]
    moved = [change for change in shared if change.time_moved]
    for table in (
        _accuracy_table("Accuracy gained", gained),
        _time_table(moved),
        _accuracy_table("Accuracy lost", lost),
    ):
        if table.rows:
            terminal.print_table(console, table)
    ours, theirs = set(map(_identity, new)), set(map(_identity, old))
    lines = [
        f"Compared {text.counted(len(shared), 'cell')}; {len(ours - theirs):,} only in the new "
        f"run and {len(theirs - ours):,} only in the old.",
        *_time_lines(shared, moved),
        f"Accuracy was lost in {text.counted(len(lost), 'cell')}."
        if lost
        else "No accuracy was lost.",
    ]
    terminal.print_bullets(console, "Changes", lines)
    return bool(lost)


def _identity(record: Record) -> tuple[str, str, float, bool, int]:
    return record.problem_id, record.solver, record.tol, record.as_shipped, record.threads


def _is_worse(record: Record, than: Record) -> bool:
    if record.status in _PROVEN or than.status in _PROVEN:
        return than.status in _PROVEN and record.status != than.status
    if "time_limit" in (record.status, than.status):
        return False  # how far a solver gets before the clock stops it is a matter of time
    return gap_of(record) > _GAP_FACTOR * gap_of(than)


def _time_lines(shared: list[Change], moved: list[Change]) -> list[str]:
    timed = [change for change in shared if change.time_factor]
    judged = sum(change.has_spreads for change in timed)
    slower = sum((change.time_factor or 1) > 1 for change in moved)
    lines = []
    if judged:
        lines.append(
            f"Of {text.counted(judged, 'time')}, {slower:,} rose and {len(moved) - slower:,} fell "
            f"by more than both their spread and {_TIME_FACTOR - 1:.0%}."
        )
    if single := len(timed) - judged:
        lines.append(f"Times not compared, for want of repeats to give a spread: {single:,}.")
    if elsewhere := sum(change.old.hardware != change.new.hardware for change in shared):
        lines.append(f"Times not compared, because the hardware differs: {elsewhere:,}.")
    return lines


def _accuracy_table(title: str, listed: list[Change]) -> Table:
    rows = []
    for change in listed:
        old, new = change.old, change.new
        now = (
            TableCell("another optimum", tone="failed")
            if change.contradicts
            else cells.verdict(new)
        )
        row = [_solver(new), cells.target(new.tol), cells.verdict(old), cells.gap(old)]
        rows.append(Row(change.instance.label, [*row, now, cells.gap(new)]))
    headers = ["solver", "target", "was", "gap", "is", "gap"]
    return Table(title=title, caption="", group_header="problem", headers=headers, rows=rows)


def _time_table(moved: list[Change]) -> Table:
    largest = sorted(moved, key=lambda c: -abs(math.log(c.time_factor or 1)))[:_MOST_TIMES]
    rows = []
    for change in (change for change in moved if any(change is other for other in largest)):
        row = [_solver(change.new), cells.target(change.new.tol)]
        for record in (change.old, change.new):
            row += [
                cells.time_to_target(record),
                cells.number(record.seconds_spread, text.duration),
            ]
        factor = change.time_factor or 1
        word = f"{text.ratio(factor)} slower" if factor > 1 else f"{text.ratio(1 / factor)} faster"
        rows.append(Row(change.instance.label, [*row, TableCell(word)]))
    return Table(
        title="Time changed" + (f" (the {len(rows)} largest)" if len(rows) < len(moved) else ""),
        caption="",
        group_header="problem",
        headers=["solver", "target", "was", "spread", "is", "spread", "change"],
        rows=rows,
    )


def _solver(record: Record) -> TableCell:
    return TableCell(record.solver + (" as shipped" if record.as_shipped else ""))
