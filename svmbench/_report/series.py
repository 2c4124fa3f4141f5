"""Cases that differ in one thing only: their size, their C, or their shape."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from svmbench._records import Record
from svmbench._report.results import Case, Model, Race, Results, certified_time, grouped, in_order

FITTED_SIZES = 3  # the exponent uses the largest sizes, as fixed costs flatten the smallest
_LEAST_SPAN = 2  # sizes closer than this factor give a slope that is all noise


@dataclass(frozen=True)
class Series:
    label: str
    model: Model
    cases: list[Case]

    @property
    def solvers(self) -> list[str]:
        return in_order(solver for race in self.races for solver in race.cells)

    @property
    def tols(self) -> list[float]:
        return sorted({race.tol for race in self.races}, reverse=True)

    @property
    def races(self) -> list[Race]:
        return [race for case in self.cases for race in case.races.values()]

    @property
    def sizes(self) -> list[int]:
        return sorted({case.n for case in self.cases})

    def by_size(self, solver: str, tol: float) -> dict[int, Record]:
        cases = grouped(self.cases, lambda case: case.n)
        cells = {n: typical(cases[n], solver, tol) for n in self.sizes}
        return {n: record for n, record in cells.items() if record}


Picked = TypeVar("Picked", Series, Case)


def typical(seeds: Sequence[Case], solver: str, tol: float) -> Record | None:
    """The cell with the median time among a problem's seeds. A failure counts as the slowest."""
    cells = [record for case in seeds if (record := case.cell(solver, tol))]
    return sorted(cells, key=certified_time)[len(cells) // 2] if cells else None


def exponent(cells: dict[int, Record]) -> float | None:
    """The p of time ∝ nᵖ, by least squares on the logarithms."""
    sizes = [n for n in sorted(cells) if certified_time(cells[n]) < math.inf][-FITTED_SIZES:]
    if not sizes or sizes[-1] < _LEAST_SPAN * sizes[0]:
        return None
    times = [math.log(certified_time(cells[n])) for n in sizes]
    return statistics.linear_regression([math.log(n) for n in sizes], times).slope


def size_series(results: Results) -> list[Series]:
    found = []
    for (model, setup), cases in grouped(results.cases, lambda c: (c.model, c.setup)).items():
        loners = []
        for d, same_width in grouped(cases, lambda case: case.d).items():
            if len({case.n for case in same_width}) > 1:
                found.append(_series(model, f"d={d:,}", setup.label, same_width))
            else:
                loners += same_width
        # Wide data and landmarks gain features as they gain rows.
        if len({case.d / case.n for case in loners}) == 1 and len({c.n for c in loners}) > 1:
            found.append(_series(model, f"d={loners[0].d / loners[0].n:g}n", setup.label, loners))
    return found


def cost_series(results: Results) -> list[Series]:
    """Three or more finite values of C on one set of rows."""
    solved = (case for case in results.problems if case.optimum and math.isfinite(case.model.C))
    sweeps = grouped(solved, lambda case: (replace(case.model, C=1.0), case.n, case.d))
    return [
        _series(model, f"{n:,}×{d:,}", "", cases)
        for (model, n, d), cases in sweeps.items()
        if len({case.model.C for case in cases}) >= 3
    ]


def shape_grids(results: Results) -> list[tuple[Series, float]]:
    """Cases that fill two or more rows and columns of a grid of n and d, at one target."""
    races = (race for case in results.cases for race in case.races.values() if race.is_contested)
    pools = grouped(races, lambda race: (race.case.model, race.case.setup, race.tol))
    found = []
    for (model, setup, tol), alike in pools.items():
        widths = grouped({(race.case.n, race.case.d) for race in alike}, lambda shape: shape[0])
        on_grid = [race.case for race in alike if len(widths[race.case.n]) > 1]
        if len({case.n for case in on_grid}) > 1:
            found.append((_series(model, "", setup.label, on_grid), tol))
    return found


def varied(ranked: Sequence[Picked], limit: int) -> list[Picked]:
    """The best few, with every kernel and then every data set getting a turn."""
    by_data = grouped(ranked, lambda x: (x.model.dataset, x.model.kernel, x.model.features))
    by_kernel = grouped((items[0] for items in by_data.values()), lambda x: x.model.kernel)
    turns = [(turn, item) for items in by_kernel.values() for turn, item in enumerate(items)]
    return [item for _, item in sorted(turns, key=lambda pair: pair[0])][:limit]


def _series(model: Model, shape: str, setup: str, cases: list[Case]) -> Series:
    parts = [f"{model.dataset} {shape}".strip(), *model.details(), setup]
    return Series(", ".join(filter(None, parts)), model, cases)
