"""How solvers close in on the optimum, from their traces."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from svmbench._records import Record, TracePoint
from svmbench._report import text
from svmbench._report.document import Chart, Gallery
from svmbench._report.figures import style
from svmbench._report.results import Instance, Results, grouped
from svmbench._report.series import varied

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PROBLEMS = 2
_VIEW = 0.5  # the bounds are drawn to this share of the optimum either side of it


def convergence(results: Results) -> Gallery:
    traced = sorted((each for each in results.instances if _traces(each)), key=lambda i: -i.n)
    looks, charts = style.looks(results), []
    for instance in varied(traced, _MOST_PROBLEMS):
        curves = {r.solver: (looks[r.solver], r.trace) for r in _traces(instance)}
        if len(curves) > 1:
            curves.pop(results.default, None)  # it only ever runs one of the others
        ours = {r.solver for r in instance.tuned if r.role == "ours"} & curves.keys() or curves
        title = f"Bounds: {instance.label}"
        charts.append(
            Chart(title, partial(draw_bounds, {s: curves[s] for s in curves if s in ours}, title))
        )
        title = f"Gap: {instance.label}"
        charts.append(Chart(title, partial(draw_gaps, curves, title)))
    return Gallery(
        title="Convergence",
        caption=(
            "The primal objective falls to the optimum and the dual bound rises to it; the gap is "
            "their relative distance. Each curve is one run, apart from the timed ones. A library "
            "cannot be watched, so each of its markers is a whole run at one of its tolerances."
        ),
        charts=charts,
    )


def plot_trace(solver: str, points: Sequence[TracePoint], title: str, path: Path) -> None:
    """Both charts for one solve, side by side."""
    from svmbench._report.canvas import drawing, new_figure, save

    curves = {solver: (style.Look("#0072B2", "o"), points)}
    with drawing():
        figure = new_figure(9.2, 4.0)
        left, right = figure.subfigures(1, 2, squeeze=False)[0]
        draw_bounds(curves, f"Bounds: {title}", left.subplots())
        draw_gaps(curves, f"Gap: {title}", right.subplots())
        save(figure, path)


def draw_bounds(
    curves: Mapping[str, tuple[style.Look, Sequence[TracePoint]]], title: str, axes: "Axes"
) -> None:
    for solver, (look, points) in curves.items():
        times = [point.seconds for point in points]
        line = style.line(look, markersize=2.5)
        axes.plot(times, [_known(point.objective) for point in points], **line)
        axes.plot(
            times, [_known(point.lower_bound) for point in points], **line, linestyle="dashed"
        )
        style.key(axes, solver, **style.line(look))
    style.key(axes, "primal objective", color=style.GREY)
    style.key(axes, "dual bound", color=style.GREY, linestyle="dashed")
    uppers = (
        p.objective for _, points in curves.values() for p in points if p.objective is not None
    )
    if optimum := min(uppers, default=0.0):
        axes.axhline(optimum, color=style.GREY, linewidth=0.7, linestyle="dotted")
        axes.set_ylim(optimum - _VIEW * abs(optimum), optimum + _VIEW * abs(optimum))
    axes.set_xscale("log")
    style.log_ticks(axes.xaxis, style.time_tick, crowded=True)
    style.finish(axes, title, "time", "objective")


def draw_gaps(
    curves: Mapping[str, tuple[style.Look, Sequence[TracePoint]]], title: str, axes: "Axes"
) -> None:
    lowers = (p.lower_bound for _, points in curves.values() for p in points)
    borrowed = max((lower for lower in lowers if lower is not None), default=math.nan)
    for solver, (look, points) in curves.items():
        gaps = [_gap(point, borrowed) for point in points]
        axes.plot([point.seconds for point in points], gaps, **style.line(look, markersize=3))
        style.key(axes, solver, **style.line(look))
    axes.set(xscale="log", yscale="log")
    axes.set_ylim(top=min(axes.get_ylim()[1], 3.0))
    style.log_ticks(axes.xaxis, style.time_tick, crowded=True)
    style.log_ticks(axes.yaxis, text.target)
    style.finish(axes, title, "time", "relative gap")


def _traces(instance: Instance) -> list[Record]:
    """Each solver's, at its tightest target."""
    traced = grouped((record for record in instance.tuned if record.trace), lambda r: r.solver)
    return [records[-1] for records in traced.values()]


def _gap(point: TracePoint, borrowed: float) -> float:
    """A solver with no α is measured against the best bound of the others."""
    upper, lower = _known(point.objective), point.lower_bound
    distance = abs(upper - (borrowed if lower is None else lower))
    return max(distance / abs(upper), text.ROUNDING) if upper else math.nan


def _known(value: float | None) -> float:
    return math.nan if value is None else value
