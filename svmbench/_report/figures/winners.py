"""The primal/dual map: the fastest solver over a grid of n and d, or of C and σ."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Chart, Gallery
from svmbench._report.figures import style
from svmbench._report.results import (
    Instance,
    Results,
    certified_time,
    grouped,
    has_failed,
    in_order,
)
from svmbench._report.series import Series, parameter_grids, shape_grids, typical
from svmbench._report.standings import is_tie

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GRIDS = 3


class _Plane(NamedTuple):
    across: str
    up: str
    place: Callable[[Instance], tuple[float, float]]


_SHAPE = _Plane("rows, n", "features, d", lambda instance: (instance.n, instance.d))
_SETTINGS = _Plane(
    "cost of slack, C", "kernel width, σ", lambda i: (i.family.C, i.family.sigma or 0)
)


@dataclass(frozen=True)
class Square:
    across: float
    up: float
    cells: list[Record]  # fastest first

    @property
    def winner(self) -> Record | None:
        return self.cells[0] if self.cells[0].status == "certified" else None


def primal_dual_map(results: Results) -> Gallery:
    general = {record.solver for record in results.records if record.role == "general"}
    charts, left_out = [], []
    for plane, find in ((_SHAPE, shape_grids), (_SETTINGS, parameter_grids)):
        every = sorted(find(results), key=lambda pair: (-len(pair[0].instances), pair[1]))
        grids = [alike[0] for alike in grouped(every, lambda pair: pair[0].label).values()]
        left_out += [grid.label for grid, _ in grids[_MOST_GRIDS:]]
        for place, (grid, tol) in enumerate(grids[:_MOST_GRIDS]):
            # The default only ever runs one of the others.
            contests = {"": [solver for solver in grid.solvers if solver != results.default]}
            if place == 0 and plane is _SHAPE and len(general) > 1 and general < set(grid.solvers):
                contests[": general QP solvers"] = in_order(general)
            for restriction, solvers in contests.items():
                if found := squares(grid, solvers, tol, plane.place):
                    title = f"{grid.label}, gap {text.target(tol)}{restriction}"
                    width = max(4.6, 0.9 + 0.8 * len({square.across for square in found}))
                    charts.append(Chart(title, partial(_draw, results, found, title, plane), width))
    return Gallery(
        title="The primal/dual map",
        caption=(
            "The fastest solver to a certified answer in each square. It gives its name and "
            "formulation, its time, and how many times as long the next solver took (“alone” if "
            "no other was certified). Blank squares were not run."
            + (f" There was no room for {'; '.join(left_out)}." if left_out else "")
        ),
        charts=charts,
    )


def squares(
    grid: Series,
    solvers: list[str],
    tol: float,
    place: Callable[[Instance], tuple[float, float]] = _SHAPE.place,
) -> list[Square]:
    found = []
    for (across, up), seeds in grouped(grid.instances, place).items():
        cells = (record for solver in solvers if (record := typical(seeds, solver, tol)))
        entered = [record for record in cells if record.status != "unsupported"]
        if entered:
            found.append(Square(across, up, sorted(entered, key=certified_time)))
    return found


def _draw(results: Results, found: list[Square], title: str, plane: _Plane, axes: "Axes") -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Rectangle

    looks = style.looks(results)
    columns, lines = sorted({s.across for s in found}), sorted({s.up for s in found})
    for square in found:
        x, y = columns.index(square.across), lines.index(square.up)
        colour = looks[square.winner.solver].colour if square.winner else "#eeeeee"
        axes.add_patch(Rectangle((x - 0.48, y - 0.48), 0.96, 0.96, facecolor=colour))
        red, green, blue = to_rgb(colour)
        ink = "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.5 else "black"
        axes.text(x, y, _inscription(square), color=ink, fontsize=7, ha="center", va="center")
    for solver in in_order(square.winner.solver for square in found if square.winner):
        swatch = {"marker": "s", "markersize": 9, "linestyle": "none"}
        style.key(axes, results.described(solver), color=looks[solver].colour, **swatch)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(-0.5, len(lines) - 0.5))
    axes.set_xticks(range(len(columns)), list(map(_tick, columns)))
    axes.set_yticks(range(len(lines)), list(map(_tick, lines)))
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    style.finish(axes, title, plane.across, plane.up, height=max(2.9, 0.9 + 0.6 * len(lines)))


def _inscription(square: Square) -> str:
    if square.winner is None:
        if all(record.status == "time_limit" for record in square.cells):
            return "all\ntimed out"
        return "none\ncertified" if all(map(has_failed, square.cells)) else "infeasible"
    seconds = certified_time(square.winner)
    others = [record for record in square.cells[1:] if record.status == "certified"]
    lead = text.ratio(certified_time(others[0]) / seconds) if others else "alone"
    if others and is_tie(square.winner, others[0]):
        lead = "a tie"
    name = style.shortened(square.winner.solver, 14)
    formulation = square.winner.formulation or ""
    lines = [name, "" if formulation in name else f"({formulation})", text.duration(seconds), lead]
    return "\n".join(filter(None, lines))


def _tick(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
