"""Tables of time."""

import math
from collections import Counter
from dataclasses import replace

from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.results import Results, certified_time, in_order
from svmbench._report.series import FITTED_SIZES, exponent, size_series
from svmbench._report.standings import SHIFT, leaders, standings
from svmbench._report.tables import cells

TARGETS_ACROSS = 3  # no more fit in 100 columns


def summary(results: Results) -> Table:
    rows = [
        Row(
            arena.label,
            [
                TableCell(s.solver, tone="best" if place == 0 and s.certified else None),
                cells.number(s.certified / s.entered, text.percent),
                cells.number(s.mean_seconds if s.certified else None, text.duration),
                cells.count(s.wins),
                cells.count(s.entered),
                cells.small(s.median_gap),
                TableCell(results.formulations.get(s.solver, "")),
            ],
        )
        for arena in results.arenas
        for place, s in enumerate(standings(arena))
    ]
    return Table(
        title="Summary",
        caption=(
            "Solvers in order of problems certified, then of mean time. The mean is geometric, "
            f"shifted by {1000 * SHIFT:g} ms, and charges each failure the time limit. Problems "
            "that a solver declines are left out of its row, so compare means over equal counts. "
            "A tie for fastest counts for each."
        ),
        group_header="problems and target",
        headers=[
            *("solver", "certified", "mean time", "fastest on"),
            *("problems", "median gap", "formulation"),
        ],
        rows=rows,
    )


def overview(results: Results, with_objective: bool = True) -> Table:
    """Accuracy beside time, a row to a solver."""
    tols = _commonest_targets(results)
    rows = []
    for instance in results.instances:
        best = {record.solver: record for record in instance.answers}
        for solver in in_order(record.solver for record in instance.tuned if record.tol in tols):
            answer = best.get(solver) if with_objective else None
            row = [
                TableCell(solver),
                cells.objective(answer.objective, answer) if answer else TableCell(),
            ]
            for tol in tols:
                record = instance.cell(solver, tol)
                winner = instance.races[tol].winner if tol in instance.races else None
                row += [cells.time_to_target(record, winner), cells.gap(record)]
            rows.append(Row(instance.label, row))
    return Table(
        title="Accuracy beside time",
        caption=(
            "The median time to each target, with the fastest in bold, and the relative gap that "
            "was reached. The objective is the solver's most accurate."
            + (f" Only the {len(tols)} commonest targets fit." if tols != results.tols else "")
        ),
        group_header="problem",
        headers=[
            *("solver", "objective"),
            *(header for tol in tols for header in (f"time to {text.target(tol)}", "gap")),
        ],
        rows=rows,
    )


def fastest(results: Results) -> Table:
    """A row to a problem, for when a row to a solver would be too many."""
    tols = _commonest_targets(results)
    rows = []
    contested = [c for c in results.instances if any(r.is_contested for r in c.races.values())]
    for instance in contested if len(contested) > 1 else []:
        row = [TableCell(instance.label)]
        for tol in tols:
            race = instance.races.get(tol)
            if race and race.winner:
                tie = " (a tie)" if len(leaders(race)) > 1 else ""
                row += [TableCell(race.winner.solver + tie), cells.time_to_target(race.winner)]
            else:
                outcome = "infeasible" if instance.is_infeasible else "none"
                row += [TableCell(outcome if race else "", tone="aside"), TableCell()]
        rows.append(Row("", row))
    return Table(
        title="The fastest on each problem",
        caption="The first solver to a certified answer at each target, and its median time.",
        headers=["problem", *(h for tol in tols for h in (f"to {text.target(tol)}", "time"))],
        rows=rows,
    )


def runtime_by_size(results: Results) -> Table:
    every_series = [series for series in size_series(results) if series.races_across_sizes]
    solvers = in_order(solver for series in every_series for solver in series.solvers)
    rows = []
    for series in every_series:
        for tol in sorted({race.tol for race in series.races_across_sizes}, reverse=True):
            group = f"{series.label}, gap {text.target(tol)}"
            columns = [series.by_size(solver, tol) for solver in solvers]
            for n in series.sizes:
                records = [column.get(n) for column in columns]
                winner = min(records, key=certified_time)
                if any(records):
                    times = (cells.time_to_target(record, winner) for record in records)
                    rows.append(Row(group, [cells.count(n), *times]))
            slopes = [cells.number(exponent(column), "{:z.1f}".format) for column in columns]
            if any(slope.text for slope in slopes):
                rows.append(Row(group, [TableCell("exponent"), *slopes]))
    return Table(
        title="Runtime by size",
        caption=(
            "The median time to a certified answer, with the fastest in bold; over seeds, the "
            "middle one. The exponent is the p of time ∝ n^p, fitted to each solver's "
            f"{FITTED_SIZES} largest certified sizes."
        ),
        group_header="data and target",
        headers=["rows", *solvers],
        rows=rows,
    )


def runtime(results: Results) -> Table:
    rows = [
        Row(
            instance.label,
            [
                *(TableCell(r.solver), cells.verdict(r), cells.target(r.tol), cells.gap(r)),
                replace(
                    cells.number(r.seconds, text.duration),
                    tone="aside" if certified_time(r) == math.inf else None,
                ),
                cells.number(r.seconds_spread, text.duration),
                *(cells.count(r.repeats or None), cells.count(r.iterations), cells.memory(r)),
            ],
        )
        for instance in results.instances
        for r in instance.tuned
        if r.status != "unsupported"
    ]
    return Table(
        title="Runtime and memory",
        caption=(
            "The median of the repeats and their interquartile range. Without a certified answer "
            "the time is only what was spent. Iterations are in each solver's own unit. Memory is "
            "the peak above the idle worker's, the data included."
        ),
        group_header="problem",
        headers=[
            *("solver", "verdict", "target", "gap", "time"),
            *("spread", "repeats", "iterations", "MiB"),
        ],
        rows=rows,
        text_columns=2,
    )


def _commonest_targets(results: Results) -> list[float]:
    uses = Counter(record.tol for instance in results.instances for record in instance.tuned)
    return sorted((tol for tol, _ in uses.most_common(TARGETS_ACROSS)), reverse=True)
