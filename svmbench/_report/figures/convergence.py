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
_VIEW = 0.5  # the bounds are drawn to at most this share of the optimum either side of it
_GAIN = 0.9  # a library's slower run is drawn if its gap is under this share of the last


def convergence(results: Results) -> Gallery:
    traced = sorted((each for each in results.instances if _traces(each)), key=lambda i: -i.n)
    looks, charts = style.looks(results), []
    for instance in varied(traced, _MOST_PROBLEMS):
        curves = {r.solver: (looks[r.solver], _curve(instance, r)) for r in _traces(instance)}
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
            "cannot be watched, so each of its markers is a whole run at one of its tolerances, "
            "which no faster run outdid."
        ),
        charts=charts,
    )


def plot_trace(
    solver: str,
    points: Sequence[TracePoint],
    title: str,
    path: Path,
    *,
    is_library: bool,
    borrowed: float | None,
) -> None:
    """Both charts for one solve, side by side. `borrowed` is the bound for a solver with no α."""
    from svmbench._report.canvas import drawing, new_figure, save

    if all(point.lower_bound is None for point in points):
        points = [point._replace(lower_bound=borrowed) for point in points]
    curves = {solver: (style.Look("#0072B2", "o"), _unbeaten(points) if is_library else points)}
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
    every = [point for _, points in curves.values() for point in points]
    if optimum := min((p.objective for p in every if p.objective is not None), default=0.0):
        axes.axhline(optimum, color=style.GREY, linewidth=0.7, linestyle="dotted")
        (low, high), reach = axes.get_ylim(), _VIEW * abs(optimum)
        axes.set_ylim(max(low, optimum - reach), min(high, optimum + reach))
        axes.ticklabel_format(axis="y", useOffset=False)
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


def _curve(instance: Instance, traced: Record) -> Sequence[TracePoint]:
    """A library's timed runs join those of its search, which were each made only once."""
    if traced.tuning is None:
        return traced.trace
    timed = (
        TracePoint(0, record.seconds, record.objective, record.lower_bound)
        for record in instance.tuned
        if record.solver == traced.solver and record.seconds
    )
    return _unbeaten([*traced.trace, *timed])


def _unbeaten(runs: Sequence[TracePoint]) -> list[TracePoint]:
    """Fastest first, less each run that gained nothing worth drawing on a faster one."""
    kept, least = [], math.inf
    borrowed = max((run.lower_bound for run in runs if run.lower_bound is not None), default=0.0)
    for run in sorted(runs, key=lambda run: run.seconds):
        if (gap := _gap(run, borrowed)) < _GAIN * least:
            kept.append(run)
            least = gap
    return kept or list(runs)


def _gap(point: TracePoint, borrowed: float) -> float:
    """A solver with no α is measured against the best bound of the others."""
    upper, lower = _known(point.objective), point.lower_bound
    distance = abs(upper - (borrowed if lower is None else lower))
    return max(distance / abs(upper), text.ROUNDING) if upper else math.nan


def _known(value: float | None) -> float:
    return math.nan if value is None else value
