"""The front page's four tables: a row for each solver, and a column for each size of problem."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.results import Instance, Results, certified_time, main_target
from svmbench._report.series import exponent, size_series, typical
from svmbench._report.tables import cells

_MOST_COLUMNS = 4  # more would not fit 100 characters
_FAILURES = {
    "inaccurate": "“Inaccurate” stopped short of the gap.",
    "not tried": "“Not tried” had already timed out on fewer rows or a looser gap.",
}


@dataclass(frozen=True)
class _Showcase:
    label: str
    tol: float
    columns: dict[str, list[Instance]]  # under each header, a problem's seeds
    exponents: dict[str, float | None]


def objective(results: Results) -> Table:
    caption = "An objective has one digit more than its certified gap proves."
    table = _table(results, "Objective", caption, lambda r, _: cells.objective(r.objective, r))
    shown = {cell.text for row in table.rows for cell in row.cells}
    notes = (note for word, note in _FAILURES.items() if word in shown)
    return replace(table, caption=" ".join([caption, *notes]))


def agreement(results: Results) -> Table:
    def distances(record: Record, _: Record) -> TableCell:
        if record.weight_distance is None or record.intercept_distance is None:
            return TableCell()
        if record.reference_solver == record.solver and record.weight_distance == 0:
            return TableCell("the reference", 0.0, "aside")
        both = map(text.bound, (record.weight_distance, record.intercept_distance))
        return TableCell(" / ".join(both), record.weight_distance)

    caption = (
        "Distances from the most accurate answer at any target: relative for ω / absolute for γ."
    )
    return _table(results, "Agreement on ω / γ", caption, distances)


def sparsity(results: Results) -> Table:
    caption = (
        "“About” marks a gap too wide to settle the count. A blank is a solver that gives no α."
    )
    return _table(results, "Support vectors", caption, lambda r, _: cells.support(r))


def runtime(results: Results) -> Table:
    caption = "The median time to a certified answer, with the fastest and its ties in bold."
    table, shown = _table(results, "Runtime", caption, cells.time_to_target), _showcase(results)
    if shown is None or not any(shown.exponents.values()):
        return table
    slopes = (
        cells.number(shown.exponents[row.cells[0].text], "{:z.1f}".format) for row in table.rows
    )
    return Table(
        title=table.title,
        caption=f"{caption} It grows as n^p at the largest sizes.",
        headers=[*table.headers, "p"],
        rows=[Row("", [*row.cells, p]) for row, p in zip(table.rows, slopes, strict=True)],
    )


def is_one_problem(results: Results) -> bool:
    return (shown := _showcase(results)) is not None and len(shown.columns) == 1


def all_four(results: Results) -> Table:
    """For one problem, whose four tables have a column each."""
    parts = [make(results) for make in (objective, agreement, sparsity, runtime)]
    rows = []
    for *answers, timed in zip(*(part.rows for part in parts), strict=True):
        solver, time = timed.cells
        shown = (TableCell() if time.tone == "failed" else row.cells[1] for row in answers)
        rows.append(Row("", [solver, *shown, time]))
    return Table(
        title=f"{parts[0].headers[1]}, {parts[0].title.partition(': ')[2]}",
        caption=" ".join(part.caption for part in parts),
        headers=["solver", "objective", "ω / γ", "support vectors", "time"],
        rows=rows,
    )


def _table(
    results: Results, title: str, caption: str, show: Callable[[Record, Record], TableCell]
) -> Table:
    """`show` is given a certified record, and the fastest of its column."""
    if (shown := _showcase(results)) is None:
        return Table(title=title, caption=caption, headers=[], rows=[])
    columns = [
        {solver: cell for solver in results.solvers if (cell := typical(seeds, solver, shown.tol))}
        for seeds in shown.columns.values()
    ]

    def entry(column: dict[str, Record], solver: str) -> TableCell:
        if (record := column.get(solver)) is None or record.status != "certified":
            return cells.verdict(record) if record else TableCell()
        return show(record, min(column.values(), key=certified_time))

    rows = [
        Row("", [TableCell(solver), *(entry(column, solver) for column in columns)])
        for solver in results.solvers
        if any(solver in column and column[solver].status != "unsupported" for column in columns)
    ]
    title = f"{title}: {shown.label}gap {text.target(shown.tol)}"
    return Table(title=title, caption=caption, headers=["solver", *shown.columns], rows=rows)


def _showcase(results: Results) -> _Showcase | None:
    """The series of sizes with the most results, or else the problems with the most solvers."""
    races = [race for arena in results.arenas for race in arena.races]
    # Those leave out a solver that ran alone, if there is a real race to show.
    every = [s for s in size_series(results) if sum(r in races for r in s.races_across_sizes) > 1]
    if series := max(every, key=lambda s: len(s.sizes) * len(s.solvers), default=None):
        sizes, tol = series.sizes, main_target(series.races_across_sizes)
        last, gaps = len(sizes) - 1, min(len(sizes), _MOST_COLUMNS) - 1
        picked = (sizes[round(k * last / gaps)] for k in range(gaps + 1))
        columns = {f"{n:,} rows": [i for i in series.instances if i.n == n] for n in picked}
        exponents = {solver: exponent(series.by_size(solver, tol)) for solver in results.solvers}
        return _Showcase(f"{series.label}, ", tol, columns, exponents)
    if not races:
        return None
    tol = main_target(races)
    ranked = sorted(
        (r for r in races if r.tol == tol), key=lambda r: (-len(r.cells), -r.instance.n)
    )
    columns = {race.instance.label: [race.instance] for race in ranked[:_MOST_COLUMNS]}
    return _Showcase("", tol, columns, {})
