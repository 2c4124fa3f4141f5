"""The primal/dual map: the fastest solver over a grid of n and d."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Chart, Gallery
from svmbench._report.figures import style
from svmbench._report.results import Results, certified_time, grouped, has_failed, in_order
from svmbench._report.series import Series, shape_grids, typical

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GRIDS = 3


@dataclass(frozen=True)
class Square:
    n: int
    d: int
    cells: list[Record]  # fastest first

    @property
    def winner(self) -> Record | None:
        return self.cells[0] if self.cells[0].status == "certified" else None


def primal_dual_map(results: Results) -> Gallery:
    grids = sorted(shape_grids(results), key=lambda pair: (-len(pair[0].instances), pair[1]))
    general = {record.solver for record in results.records if record.role == "general"}
    contests = []
    for place, (grid, tol) in enumerate(grids[:_MOST_GRIDS]):
        # The default only ever runs one of the others.
        contests.append((grid, tol, [s for s in grid.solvers if s != results.default], ""))
        if place == 0 and len(general) > 1 and general < set(grid.solvers):
            contests.append((grid, tol, in_order(general), ": general QP solvers"))
    charts = []
    for grid, tol, solvers, restriction in contests:
        if found := squares(grid, solvers, tol):
            title = f"{grid.label}, gap {text.target(tol)}{restriction}"
            width = max(4.6, 0.9 + 0.76 * len({square.n for square in found}))
            charts.append(Chart(title, partial(_draw, results, found, title), width))
    return Gallery(
        title="The primal/dual map",
        caption=(
            "The fastest solver to a certified answer at each shape. A square gives its name and "
            "formulation, its time, and how many times as long the next solver took (“alone” if "
            "no other was certified). Blank squares were not run."
        ),
        charts=charts,
    )


def squares(grid: Series, solvers: list[str], tol: float) -> list[Square]:
    found = []
    for (n, d), seeds in grouped(grid.instances, lambda instance: (instance.n, instance.d)).items():
        cells = (record for solver in solvers if (record := typical(seeds, solver, tol)))
        entered = [record for record in cells if record.status != "unsupported"]
        if entered:
            found.append(Square(n, d, sorted(entered, key=certified_time)))
    return found


def _draw(results: Results, found: list[Square], title: str, axes: "Axes") -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Rectangle

    looks = style.looks(results)
    sizes, widths = sorted({s.n for s in found}), sorted({s.d for s in found})
    for square in found:
        x, y = sizes.index(square.n), widths.index(square.d)
        colour = looks[square.winner.solver].colour if square.winner else "#eeeeee"
        axes.add_patch(Rectangle((x - 0.48, y - 0.48), 0.96, 0.96, facecolor=colour))
        red, green, blue = to_rgb(colour)
        ink = "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.5 else "black"
        axes.text(x, y, _inscription(square), color=ink, fontsize=7, ha="center", va="center")
    for solver in in_order(square.winner.solver for square in found if square.winner):
        swatch = {"marker": "s", "markersize": 9, "linestyle": "none"}
        style.key(axes, results.described(solver), color=looks[solver].colour, **swatch)
    axes.set(xlim=(-0.5, len(sizes) - 0.5), ylim=(-0.5, len(widths) - 0.5))
    axes.set_xticks(range(len(sizes)), [f"{n:,}" for n in sizes])
    axes.set_yticks(range(len(widths)), [f"{d:,}" for d in widths])
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    style.finish(axes, title, "rows, n", "features, d", height=max(2.9, 0.9 + 0.6 * len(widths)))


def _inscription(square: Square) -> str:
    if square.winner is None:
        if all(record.status == "time_limit" for record in square.cells):
            return "all\ntimed out"
        return "none\ncertified" if all(map(has_failed, square.cells)) else "infeasible"
    seconds = certified_time(square.winner)
    others = [record for record in square.cells[1:] if record.status == "certified"]
    lead = text.ratio(certified_time(others[0]) / seconds) if others else "alone"
    name = style.shortened(square.winner.solver, 14)
    formulation = square.winner.formulation or ""
    lines = [name, "" if formulation in name else f"({formulation})", text.duration(seconds), lead]
    return "\n".join(filter(None, lines))
