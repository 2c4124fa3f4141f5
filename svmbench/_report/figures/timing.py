"""Time against size, gap against time, and performance profiles."""

import math
from functools import partial
from typing import TYPE_CHECKING

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Chart, Gallery
from svmbench._report.figures import style
from svmbench._report.results import (
    Arena,
    Instance,
    Results,
    certified_time,
    gap_of,
    grouped,
    in_order,
    main_target,
)
from svmbench._report.series import FITTED_SIZES, Series, exponent, size_series, varied

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHARTS = 4
_FEWEST_PROFILED = 4  # problems; a profile of fewer says less than the table does


def time_by_size(results: Results) -> Gallery:
    charts = []
    ranked = sorted(size_series(results), key=lambda series: -len(series.sizes))
    for series in varied([s for s in ranked if _has_times(s)], _MOST_CHARTS):
        tol = main_target(series.races_across_sizes)
        title = f"{series.label}, gap {text.target(tol)}"
        charts.append(Chart(title, partial(_draw_sizes, results, series, tol, title)))
    return Gallery(
        title="Time against size",
        caption=(
            "The median time to a certified answer. A slope of p means time ∝ n^p over the "
            f"solver's {FITTED_SIZES} largest certified sizes. A hollow marker is time spent "
            "without reaching the gap, and a cross is a time-out; neither joins a line. "
            "Crosses that coincide are set side by side."
        ),
        charts=charts,
    )


def gap_by_time(results: Results) -> Gallery:
    judged = [
        instance for instance in results.instances if sum(map(_has_point, instance.tuned)) > 1
    ]
    ranked = sorted(judged, key=lambda c: (-len(c.answers), -c.n, c.family.C != 1, -c.d))
    return Gallery(
        title="Certified gap against time",
        caption=(
            "What more time buys: lower and further left is better. Each marker is a separate run "
            "to one target; the dotted lines are the targets. A hollow marker missed its target, "
            "and a star is a library at its defaults. A cross timed out: those with no answer are "
            f"side by side on the top edge. No gap is drawn below {text.target(text.ROUNDING)}."
        ),
        charts=[
            Chart(instance.label, partial(_draw_gaps, results, instance))
            for instance in varied(ranked, _MOST_CHARTS)
        ],
    )


def profiles(results: Results) -> Gallery:
    return Gallery(
        title="Performance profiles",
        caption=(
            "After Dolan and Moré: the share of problems that a solver certified within a factor "
            "of the fastest solver's time. The left edge is how often it won, and the right edge "
            "how often it was certified at all. Problems that it declines do not count."
        ),
        charts=[
            Chart(arena.label, partial(_draw_profile, results, arena))
            for arena in results.arenas
            if len(arena.races) >= _FEWEST_PROFILED
            and any(len(race.finishers) > 1 for race in arena.races)
        ],
    )


def slowdowns(arena: Arena, solver: str) -> list[float]:
    """Its time over the winner's, in each race that it entered; infinite where it failed."""
    return sorted(
        certified_time(race.cells[solver]) / certified_time(race.winner)
        if race.winner
        else math.inf
        for race in arena.races
        if solver in race.cells
    )


def _draw_sizes(results: Results, series: Series, tol: float, title: str, axes: "Axes") -> None:
    looks = style.looks(results)
    columns = {s: cells for s in series.solvers if (cells := series.by_size(s, tol))}
    drawn = [record for cells in columns.values() for record in cells.values()]
    timeouts = grouped(filter(_timed_out, drawn), lambda record: record.n_samples)
    nudge = (series.sizes[-1] / series.sizes[0]) ** 0.03  # crosses at one size sit side by side
    for solver, cells in columns.items():
        line, slope = style.line(looks[solver]), exponent(cells)
        # Matplotlib breaks a line at an infinite value.
        axes.plot(list(cells), [certified_time(record) for record in cells.values()], **line)
        for n, record in cells.items():
            if _timed_out(record):
                place = timeouts[n].index(record) - (len(timeouts[n]) - 1) / 2
                axes.plot(n * nudge**place, _limit(record), **line | style.TIMED_OUT, zorder=3)
            elif record.status == "inaccurate" and _has_point(record):
                axes.plot(n, _point(record)[0], **line | style.HOLLOW)
        fitted = "" if slope is None else f", slope {slope:z.1f}"
        if not any(_has_point(record) or _timed_out(record) for record in cells.values()):
            fitted = ", no answer"
        style.key(axes, style.shortened(solver, 18) + fitted, **line)
    for limit in {_limit(record) for records in timeouts.values() for record in records}:
        axes.axhline(limit, color=style.GREY, linewidth=0.7, linestyle="dotted")
    _explain_failures(axes, drawn)
    axes.set(xscale="log", yscale="log")
    style.log_ticks(axes.xaxis)
    style.log_ticks(axes.yaxis, style.time_tick)
    style.finish(axes, title, "rows, n", "time to the gap")


def _draw_gaps(results: Results, instance: Instance, axes: "Axes") -> None:
    from matplotlib.transforms import offset_copy

    looks = style.looks(results)
    drawn = [record for record in instance.tuned if _has_point(record) or _timed_out(record)]
    for solver, records in grouped(drawn, lambda record: record.solver).items():
        line, answered = style.line(looks[solver]), list(filter(_has_point, records))
        points = list(map(_point, answered))
        unmarked = style.line(looks[solver], marker="none")
        axes.plot([x for x, _ in points], [y for _, y in points], **unmarked)
        for record, point in zip(answered, points, strict=True):
            missed = style.TIMED_OUT if _timed_out(record) else style.HOLLOW
            axes.plot(*point, **line | ({} if record.status == "certified" else missed), zorder=3)
        style.key(axes, solver, **line)
    # A solver that was stopped before it answered has no gap, so its cross is off the scale.
    silent = {record.solver: _limit(record) for record in drawn if not _has_point(record)}
    for place, (solver, limit) in enumerate(silent.items()):
        figure = axes.get_figure(root=True)
        edge = offset_copy(axes.get_xaxis_transform(), figure, -9 * place, units="points")
        cross = style.line(looks[solver]) | style.TIMED_OUT
        axes.plot(limit, 1, transform=edge, clip_on=False, **cross)
        axes.update_datalim([(limit, 1)], updatey=False)
    if shipped := [r for r in instance.shipped if _has_point(r) and not _timed_out(r)]:
        for record in shipped:
            axes.plot(*_point(record), color=looks[record.solver].colour, **style.DEFAULTS)
        style.key(axes, "library defaults", color=style.GREY, **style.DEFAULTS)
    for tol in instance.races:
        axes.axhline(tol, color=style.GREY, linewidth=0.7, linestyle="dotted")
    _explain_failures(axes, drawn)
    axes.set(xscale="log", yscale="log", ymargin=0.1)
    axes.grid(False, axis="y")
    style.log_ticks(axes.xaxis, style.time_tick)
    style.log_ticks(axes.yaxis, text.target)
    style.finish(axes, instance.label, "time", "certified gap")


def _draw_profile(results: Results, arena: Arena, axes: "Axes") -> None:
    looks = style.looks(results)
    solvers = in_order(solver for race in arena.races for solver in race.cells)
    factors = {solver: slowdowns(arena, solver) for solver in solvers}
    edge = 2 * max(f for found in factors.values() for f in found if f < math.inf)
    for place, (solver, found) in enumerate(factors.items()):
        steps = sorted({1.0, edge, *(factor for factor in found if factor < math.inf)})
        shares = [100 * sum(factor <= step for factor in found) / len(found) for step in steps]
        line = style.line(looks[solver])
        axes.step(steps, shares, where="post", **style.line(looks[solver], marker="none"))
        # Markers are staggered, so that curves which coincide can still be told apart.
        marked = [edge ** ((k + (place + 0.5) / len(solvers)) / 3) for k in range(3)]
        heights = [100 * sum(factor <= x for factor in found) / len(found) for x in marked]
        axes.plot(marked, heights, **line, linestyle="none", zorder=3)
        style.key(axes, solver, **line)
    axes.set(xscale="log", xlim=(1, edge), ylim=(-3, 103))
    style.log_ticks(axes.xaxis, "{:,.10g}×".format)
    title = f"{arena.label} ({len(arena.races)} problems)"
    style.finish(axes, title, "time, over the fastest solver's", "problems certified (%)")


def _explain_failures(axes: "Axes", records: list[Record]) -> None:
    if any(record.status == "inaccurate" for record in records):
        style.key(axes, "missed the gap", **style.line(style.Look(style.GREY, "o")) | style.HOLLOW)
    if any(map(_timed_out, records)):
        style.key(axes, "timed out", color=style.GREY, linestyle="none", **style.TIMED_OUT)


def _has_times(series: Series) -> bool:
    tol = main_target(races) if (races := series.races_across_sizes) else None
    cells = [r for s in series.solvers if tol for r in series.by_size(s, tol).values()]
    return any(_has_point(record) or _timed_out(record) for record in cells)


def _has_point(record: Record) -> bool:
    return (bool(record.seconds) or _timed_out(record)) and gap_of(record) < math.inf


def _point(record: Record) -> tuple[float, float]:
    """A search that ran out has a gap and no time, so it is drawn at the limit."""
    return record.seconds or _limit(record), max(gap_of(record), text.ROUNDING)


def _timed_out(record: Record) -> bool:
    return record.status == "time_limit" and record.tried and _limit(record) > 0


def _limit(record: Record) -> float:
    return record.time_limit or record.seconds or 0.0
