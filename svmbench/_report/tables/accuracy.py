"""Tables of objectives, gaps and claims."""

from dataclasses import replace

from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.results import Results, gap_of, grouped, in_order, is_unearned
from svmbench._report.tables import cells


def accuracy(results: Results) -> Table:
    rows = [
        Row(
            instance.label,
            [
                *(TableCell(r.solver), cells.claim(r), cells.verdict(r), cells.target(r.tol)),
                *(cells.objective(r.objective, r), cells.objective(r.lower_bound, r), cells.gap(r)),
                TableCell(
                    "borrowed" if r.borrowed_bound else "own" if r.lower_bound is not None else ""
                ),
            ],
        )
        for instance in results.instances
        for r in instance.tuned
    ]
    return Table(
        title="Objective and gap",
        caption=(
            "The solver's own claim beside the judge's verdict. The optimum lies between the lower "
            "bound and the objective, which have one digit more than the gap proves, and at "
            "least three. A borrowed bound comes from the problem's most accurate answer."
        ),
        group_header="problem",
        headers=[
            "solver",
            "claim",
            "verdict",
            "target",
            "objective",
            "lower bound",
            "gap",
            "bound",
        ],
        rows=rows,
        text_columns=3,
    )


def optima(results: Results) -> Table:
    rows = [
        Row(
            "",
            [
                *(
                    TableCell(instance.label),
                    cells.objective(best.objective, best),
                    cells.gap(best),
                ),
                *(cells.support(best), cells.count(best.n_free)),
                cells.count(best.n_misclassified),
                cells.number(best.heldout_error, text.percent),
                cells.rmse(best.heldout_rmse),
            ],
        )
        for instance in results.problems
        if (best := instance.optimum)
    ]
    return Table(
        title="The optimum of each problem",
        caption=(
            "From its most accurate certified answer. Free support vectors have 0 < α < C. "
            "Misclassified counts training rows."
        ),
        headers=[
            "problem",
            "objective",
            "gap",
            "support",
            "free",
            "misclassified",
            "held-out error",
            "held-out RMSE",
        ],
        rows=rows,
    )


def defaults(results: Results) -> Table:
    shipped = [
        r for instance in results.instances for r in instance.shipped if r.status != "unsupported"
    ]
    by_solver = grouped(shipped, lambda record: record.solver)
    rows = []
    for solver in in_order(by_solver):
        for tol, records in sorted(grouped(by_solver[solver], lambda r: r.tol).items()):
            claims = [record for record in records if record.claim == "solved"]
            gaps = sorted(map(gap_of, claims))
            unearned = sum(map(is_unearned, claims))
            row = [
                *(TableCell(solver), cells.target(tol), cells.count(len(records))),
                cells.count(len(claims)),
                replace(cells.count(unearned), tone="failed" if unearned else None),
                cells.small(gaps[len(gaps) // 2] if gaps else None),
                cells.number(gaps[-1] if gaps else None, text.bound),
            ]
            rows.append(Row("", row))
    return Table(
        title="What “solved” means at a library's defaults",
        caption=(
            "Each library ran once more as shipped. Unearned counts its claims of “solved” that "
            "missed the target, which a library at its defaults does not promise to meet. The "
            "gaps are those of the answers that it called solved."
        ),
        headers=[
            *("solver", "target", "problems", "said solved"),
            *("unearned", "median gap", "worst gap"),
        ],
        rows=rows,
    )


def as_shipped(results: Results) -> Table:
    rows = []
    for instance in results.instances:
        for r in (record for record in instance.shipped if record.status != "unsupported"):
            tuned = instance.cell(r.solver, r.tol)
            row = [
                *(TableCell(r.solver), cells.claim(r), cells.verdict(r), cells.target(r.tol)),
                *(cells.gap(r), cells.number(r.seconds, text.duration)),
                *(cells.gap(tuned), cells.time_to_target(tuned)),
            ]
            rows.append(Row(instance.label, row))
    return Table(
        title="Each library as shipped",
        caption="Its claim and certified gap at its defaults, and then when tuned to the target.",
        group_header="problem",
        headers=["solver", "claim", "verdict", "target", "gap", "time", "tuned gap", "tuned time"],
        rows=rows,
        text_columns=3,
    )
