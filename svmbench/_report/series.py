"""Instances that differ in one thing only: their size, their C, or their shape."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from svmbench._records import Record
from svmbench._report.results import (
    Family,
    Instance,
    Race,
    Results,
    Setup,
    certified_time,
    grouped,
    in_order,
)

FITTED_SIZES = 3  # the exponent uses the largest sizes, as fixed costs flatten the smallest
_LEAST_SPAN = 2  # sizes closer than this factor give a slope that is all noise


@dataclass(frozen=True)
class Series:
    label: str
    family: Family
    instances: list[Instance]

    @property
    def solvers(self) -> list[str]:
        return in_order(solver for race in self.races for solver in race.cells)

    @property
    def races(self) -> list[Race]:
        return [race for instance in self.instances for race in instance.races.values()]

    @property
    def races_across_sizes(self) -> list[Race]:
        """Those to a target that was run at two sizes or more, since only they show growth."""
        by_target = grouped(self.races, lambda race: race.tol).values()
        return [r for alike in by_target if len({a.instance.n for a in alike}) > 1 for r in alike]

    @property
    def sizes(self) -> list[int]:
        return sorted({instance.n for instance in self.instances})

    def by_size(self, solver: str, tol: float) -> dict[int, Record]:
        instances = grouped(self.instances, lambda instance: instance.n)
        cells = {n: typical(instances[n], solver, tol) for n in self.sizes}
        return {n: record for n, record in cells.items() if record}


Picked = TypeVar("Picked", Series, Instance)


def typical(seeds: Sequence[Instance], solver: str, tol: float) -> Record | None:
    """The cell with the median time among a problem's seeds. A failure counts as the slowest."""
    cells = [record for instance in seeds if (record := instance.cell(solver, tol))]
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
    for (family, setup), instances in grouped(
        results.instances, lambda c: (c.family, c.setup)
    ).items():
        loners = []
        for d, same_width in grouped(instances, lambda instance: instance.d).items():
            if len({instance.n for instance in same_width}) > 1:
                found.append(_series(family, f"d={d:,}", setup.label, same_width))
            else:
                loners += same_width
        # Wide data and landmarks gain features as they gain rows.
        if (
            len({instance.d / instance.n for instance in loners}) == 1
            and len({c.n for c in loners}) > 1
        ):
            found.append(_series(family, f"d={loners[0].d / loners[0].n:g}n", setup.label, loners))
    return found


def cost_series(results: Results) -> list[Series]:
    """Three or more finite values of C on one set of rows."""
    solved = (
        instance
        for instance in results.problems
        if instance.optimum and math.isfinite(instance.family.C)
    )
    sweeps = grouped(
        solved, lambda instance: (replace(instance.family, C=1.0), instance.n, instance.d)
    )
    return [
        _series(family, f"{n:,}×{d:,}", "", instances)
        for (family, n, d), instances in sweeps.items()
        if len({instance.family.C for instance in instances}) >= 3
    ]


def shape_grids(results: Results) -> list[tuple[Series, float]]:
    """Instances that fill two or more rows and columns of a grid of n and d, at one target."""
    races = (
        race
        for instance in results.instances
        for race in instance.races.values()
        if race.is_contested
    )
    pools = grouped(races, lambda race: (race.instance.family, race.instance.setup, race.tol))
    found = []
    for (family, setup, tol), alike in pools.items():
        shapes = _without_strays({(race.instance.n, race.instance.d) for race in alike})
        if on_grid := [r.instance for r in alike if (r.instance.n, r.instance.d) in shapes]:
            found.append((_series(family, "", setup.label, on_grid), tol))
    return found


def _without_strays(shapes: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """A shape that is alone in its row or its column would add a line of blanks to the grid."""
    ns, ds = Counter(n for n, _ in shapes), Counter(d for _, d in shapes)
    kept = {(n, d) for n, d in shapes if ns[n] > 1 and ds[d] > 1}
    return kept if kept == shapes else _without_strays(kept)


def parameter_grids(results: Results) -> list[tuple[Series, float]]:
    """Gaussian problems on one set of rows, at two or more values of both C and σ."""

    def key(race: Race) -> tuple[Family, int, int, Setup, float]:
        each = race.instance
        return replace(each.family, C=1.0, kernel_gamma=None), each.n, each.d, each.setup, race.tol

    races = (race for arena in results.arenas if arena.kernel == "gaussian" for race in arena.races)
    found = []
    for (family, n, d, setup, tol), alike in grouped(races, key).items():
        on_grid = [race.instance for race in alike if race.is_contested]
        if min(len({i.family.C for i in on_grid}), len({i.family.sigma for i in on_grid})) > 1:
            found.append((_series(family, f"{n:,}×{d:,}", setup.label, on_grid), tol))
    return found


def varied(ranked: Sequence[Picked], limit: int) -> list[Picked]:
    """The best few, with every kernel and then every data set getting a turn."""
    by_data = grouped(ranked, lambda x: (x.family.dataset, x.family.kernel, x.family.features))
    by_kernel = grouped((items[0] for items in by_data.values()), lambda x: x.family.kernel)
    turns = [(turn, item) for items in by_kernel.values() for turn, item in enumerate(items)]
    return [item for _, item in sorted(turns, key=lambda pair: pair[0])][:limit]


def _series(family: Family, shape: str, setup: str, instances: list[Instance]) -> Series:
    parts = [f"{family.dataset} {shape}".strip(), *family.details(), setup]
    return Series(", ".join(filter(None, parts)), family, instances)
