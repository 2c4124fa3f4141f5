"""The textbook picture of one answer: the boundary, the margins and the three kinds of row."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svmbench._judge.sparsity import margin_sides
from svmbench._problem import Floats, Gaussian, InputError, Solution
from svmbench._problem.arrays import to_dense
from svmbench._recipe import Prepared, kernel_gamma_of, map_features
from svmbench._report.figures.style import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SUFFIXES = (".png", ".svg", ".pdf")
_GRID = 200  # points along each axis
_BLOCK = 1024  # points mapped at once: landmarks give each point a feature per training row
_NEGATIVE, _POSITIVE = "#D55E00", "#0072B2"


def check_plottable(prepared: Prepared, path: Path) -> None:
    """Refuse a plot that could not be drawn or saved, before any time goes on solving."""
    n_features = prepared.dataset.X.shape[1]
    if n_features != 2:
        raise InputError(
            f"--plot draws data with two features, and this has {n_features:,}; "
            "leave out the others with --drop, or try moons or rings"
        )
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--plot cannot write {path.name!r}; end the name in .png, .svg or .pdf")
    if path.is_dir():
        raise InputError(f"{path} is a folder; give --plot the name of a file")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent} for the plot; make it first")


def plot_solution(prepared: Prepared, solution: Solution, path: Path) -> None:
    """Draw `solution` over the rows that it was fitted to."""
    from svmbench._report.canvas import drawing, new_figure, save

    check_plottable(prepared, path)
    points = to_dense(prepared.dataset.X)
    with drawing():
        figure = new_figure(6.4, 6.4)
        axes = figure.subplots()
        _draw_function(axes, prepared, solution, points)
        _draw_rows(axes, prepared, solution, points)
        names = prepared.dataset.feature_names or ("feature 1", "feature 2")
        axes.set(
            xlabel=shortened(names[0], 70), ylabel=shortened(names[1], 60), title=_title(prepared)
        )
        axes.grid(False)
        figure.legend(loc="outside lower center", ncols=2)
        try:
            save(figure, path)
        except OSError as error:
            raise InputError(f"cannot write {path} ({error.strerror}); plot elsewhere") from None


def _draw_function(axes: "Axes", prepared: Prepared, solution: Solution, points: Floats) -> None:
    problem = prepared.problem
    low, high = points.min(axis=0), points.max(axis=0)
    padding = np.where(high > low, 0.1 * (high - low), 1.0)
    across, up = np.meshgrid(*np.linspace(low - padding, high + padding, _GRID).T)
    grid = np.column_stack([across.ravel(), up.ravel()])
    blocks = (grid[first : first + _BLOCK] for first in range(0, len(grid), _BLOCK))
    mapped = (map_features(prepared.recipe, prepared.dataset, block) for block in blocks)
    f = np.concatenate([solution.decision_function(problem, X) for X in mapped])
    f = f.reshape(across.shape)

    if problem.task == "regression":
        shading = axes.contourf(across, up, f, levels=12, cmap="cividis", alpha=0.35)
        axes.figure.colorbar(shading, ax=axes, label="fitted value f(x)")
        return
    axes.contourf(across, up, f, [-np.inf, 0, np.inf], colors=[_NEGATIVE, _POSITIVE], alpha=0.08)
    lines = [("boundary, f(x) = 0", [0.0], "solid")]
    if problem.task == "classification":
        lines.append(("margins, f(x) = ±1", [-1.0, 1.0], "dashed"))
    for label, levels, style in lines:
        crossed = [level for level in levels if f.min() < level < f.max()]
        if crossed:
            axes.contour(across, up, f, crossed, colors="black", linestyles=style, linewidths=1.1)
        label += "" if crossed else ": out of view"
        axes.plot([], [], color="black", linestyle=style, linewidth=1.1, label=label)


def _draw_rows(axes: "Axes", prepared: Prepared, solution: Solution, points: Floats) -> None:
    from matplotlib.colors import to_rgba_array

    problem = prepared.problem
    f = solution.decision_function(problem, problem.X)
    sides = margin_sides(problem, f - solution.intercept, solution.intercept)
    colours = to_rgba_array([_NEGATIVE, _POSITIVE])[(problem.y > 0).astype(int)]
    if problem.task == "regression":
        colours[:] = to_rgba_array("#333333")
    if problem.task == "classification":
        classes = prepared.dataset.classes or ("-1", "1")
        for name, colour in zip(classes, (_NEGATIVE, _POSITIVE), strict=True):
            axes.fill([], [], color=colour, label=f"class {shortened(name, 30)}")

    no_loss, on_edge, with_loss = {
        "classification": ("outside the margin, α = 0", "on the margin", "inside it, α = C"),
        "regression": ("within the ε-tube, α = 0", "on the tube's edge", "beyond it, |α| = C"),
        "one-class": ("within the boundary, α = 0", "on the boundary", "beyond it, α = 1"),
    }[problem.task]
    area = float(np.clip(8000 / len(points), 4, 26))
    for side, label, marker, size, edge in (
        (-1, no_loss, ".", area, "none"),
        (1, with_loss, "X", 1.4 * area, "none"),
        (0, on_edge, "o", max(2.2 * area, 30), "black"),
    ):
        rows = sides == side
        style: dict[str, Any] = {"marker": marker, "edgecolors": edge, "zorder": 3}
        axes.scatter(points[rows, 0], points[rows, 1], s=size, c=colours[rows], **style)
        axes.scatter([], [], s=45, color="grey", label=f"{label} ({rows.sum():,})", **style)


def _title(prepared: Prepared) -> str:
    problem, features = prepared.problem, prepared.recipe.features
    model = f"{problem.kernel.name} kernel".replace("gaussian", "Gaussian")
    if features:
        model = features if problem.is_linear else f"{features}, {model}"
    if features == "landmarks" or problem.kernel.name == "gaussian":
        width = Gaussian(kernel_gamma=kernel_gamma_of(prepared.recipe, prepared.dataset))
        model += f", σ = {width.sigma:.3g}"
    cost = "hard margin" if problem.is_hard_margin else f"C = {problem.C:g}"
    cost = f"ν = {problem.nu:g}" if problem.task == "one-class" else cost
    return f"{shortened(prepared.dataset.name, 30)}: {model}, {cost}"
