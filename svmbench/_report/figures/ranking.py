"""The verdict as a picture: how far each solver is behind the fastest."""

import math
import statistics
from functools import partial
from typing import TYPE_CHECKING

from svmbench._report import text
from svmbench._report.document import Chart, Gallery
from svmbench._report.figures import style
from svmbench._report.figures.timing import slowdowns
from svmbench._report.results import Arena, Results
from svmbench._report.standings import standings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHARTS = 2


def ranking(results: Results) -> Gallery:
    contested = (a for a in results.main_arenas if any(len(r.finishers) > 1 for r in a.races))
    return Gallery(
        title="Who is fastest",
        caption=(
            "Each solver's time over the fastest solver's on the same problem: the geometric "
            "mean, and a line from its best problem to its worst. On the right, the problems that "
            "it certified of those that it entered; the others have no time."
        ),
        charts=[Chart(a.label, partial(_draw, results, a)) for a in contested][:_MOST_CHARTS],
    )


def _draw(results: Results, arena: Arena, axes: "Axes") -> None:
    looks, table = style.looks(results), standings(arena)
    for place, standing in enumerate(table):
        look = looks[standing.solver]
        if factors := [factor for factor in slowdowns(arena, standing.solver) if factor < math.inf]:
            mean = statistics.geometric_mean(factors)
            axes.plot([factors[0], factors[-1]], [place] * 2, color=look.colour, alpha=0.45)
            axes.plot(mean, place, **style.line(look, markersize=6))
            axes.text(mean, place - 0.22, text.ratio(mean), ha="center", va="bottom", fontsize=7)
    names = (style.shortened(results.described(standing.solver), 28) for standing in table)
    axes.set_yticks(range(len(table)), list(names))
    axes.set(xscale="log", ylim=(len(table) - 0.5, -0.8))
    axes.margins(x=0.08)  # room for the label over 1×
    axes.grid(False, axis="y")
    axes.tick_params(axis="y", length=0)
    counts = axes.secondary_yaxis("right")
    counts.set_yticks(range(len(table)), [f"{s.certified}/{s.entered}" for s in table])
    counts.tick_params(length=0)
    counts.spines[:].set_visible(False)
    style.log_ticks(axes.xaxis, "{:,.10g}×".format, crowded=True)
    style.finish(axes, arena.label, "time, over the fastest", "", height=0.8 + 0.25 * len(table))
