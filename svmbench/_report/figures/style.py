"""One colour and one marker to a solver, everywhere, and the parts that charts share."""

import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from svmbench._report import text
from svmbench._report.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

GREY = "#555555"
DEFAULTS: dict[str, Any] = {"marker": "*", "markersize": 7, "linestyle": "none"}
HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "linestyle": "none"}
TIMED_OUT: dict[str, Any] = {"marker": "x", "markersize": 7, "markeredgewidth": 1.6}


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str


# Okabe and Ito's colour-blind-safe palette: warm for the primal solvers, blue for our dual ones.
_BUILT_IN = {
    "primal-qp": Look("#E69F00", "s"),
    "dual-qp": Look("#56B4E9", "D"),
    "smo": Look("#0072B2", "o"),
    "subgradient": Look("#D55E00", "v"),
    "interior-point": Look("#009E73", "^"),
    "libsvm": Look("#CC79A7", "p"),
    "liblinear": Look("#000000", "<"),
    "intelex": Look("#999999", ">"),
}
# From Paul Tol's muted scheme, for users' solvers. Five colours and four markers give 20 looks.
_SPARE_COLOURS = ("#882255", "#332288", "#999933", "#117733", "#AA4499")
_SPARE_MARKERS = ("P", "h", "d", "8")


def looks(results: Results) -> dict[str, Look]:
    others = [solver for solver in results.solvers if solver not in _BUILT_IN]
    return _BUILT_IN | {
        solver: Look(
            _SPARE_COLOURS[i % len(_SPARE_COLOURS)], _SPARE_MARKERS[i % len(_SPARE_MARKERS)]
        )
        for i, solver in enumerate(others)
    }


def line(look: Look, **changes: Any) -> dict[str, Any]:
    plain = {"color": look.colour, "marker": look.marker, "markersize": 4.5, "linewidth": 1.3}
    return plain | changes


def key(axes: "Axes", label: str, **style: Any) -> None:
    """A legend entry, whether or not anything was drawn in its style."""
    axes.plot([], [], label=shortened(label, 30), **style)


def shortened(name: str, width: int) -> str:
    name = text.printable(name)
    if len(name) > width:
        name = f"{name[: width // 2 - 1]}…{name[-(width // 2) :]}"
    return name.replace("_", "\N{ZERO WIDTH SPACE}_", name.startswith("_"))  # legends hide "_x"


def finish(axes: "Axes", title: str, across: str, up: str, height: float = 2.9) -> None:
    """Label the chart, put the legend below it, and make the figure tall enough for both."""
    lines = textwrap.wrap(shortened(title, 140), 48)
    axes.set(title="\n".join(lines), xlabel=across, ylabel=up)
    figure = axes.get_figure(root=True)
    assert figure is not None
    n_keys = len(axes.get_legend_handles_labels()[1])
    if n_keys:
        figure.legend(loc="outside lower center", ncols=2, fontsize=8, columnspacing=1.2)
    figure.set_figheight(height + 0.17 * len(lines) + 0.17 * ((n_keys + 1) // 2))


def log_ticks(axis: "Axis", form: Any = "{:,.10g}".format) -> None:
    """Plain labels on a logarithmic axis, with 2 and 5 where it spans few powers of ten."""
    from matplotlib.axis import XAxis
    from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

    low, high = sorted(axis.get_view_interval())
    crowded = isinstance(axis, XAxis) and high >= 1e5  # long labels, side by side
    subs: tuple[float, ...] = (1,)
    if high / low <= 8:
        subs = (1, 2, 3, 5) if crowded else (1, 1.5, 2, 3, 5, 7)
    elif high / low <= 150:
        subs = (1, 3) if crowded else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=subs, numticks=9))
    axis.set_major_formatter(FuncFormatter(lambda value, _: form(value)))
    axis.set_minor_locator(NullLocator())


def time_tick(seconds: float) -> str:
    return f"{1000 * seconds:.4g} ms" if seconds < 0.9999 else f"{seconds:,.10g} s"
