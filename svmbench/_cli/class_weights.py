"""Reading `--class-weight`, whose labels are spelt as in the data."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import typer

if TYPE_CHECKING:
    from svmbench._recipe import Recipe


def resolve_class_weight(
    entries: list[str], recipe: "Recipe"
) -> Literal["balanced"] | tuple[float, float]:
    """Return "balanced", or the weights of the negative and the positive class."""
    from svmbench._recipe import prepare

    if [entry.casefold() for entry in entries] == ["balanced"]:
        return "balanced"
    pairs = [_label_and_weight(entry) for entry in entries]
    classes = prepare(replace(recipe, features=None)).dataset.classes
    if classes is None:
        raise typer.TyperException(f"the {recipe.task} task has no classes; drop --class-weight")
    weights: dict[int, float] = {}
    for label, weight in pairs:
        side = _side(label, classes)
        if side in weights:
            raise typer.TyperException(f"--class-weight names {label!r} twice; give it one weight")
        weights[side] = weight
    return weights.get(0, 1.0), weights.get(1, 1.0)


def _label_and_weight(entry: str) -> tuple[str, float]:
    label, _, text = entry.rpartition("=")
    weight = _number(text)
    if not label or weight is None or not 0 < weight < math.inf:
        raise typer.TyperException(
            f"--class-weight is {entry!r}; give LABEL=W with W above 0, or balanced alone"
        )
    return label.strip(), weight


def _side(label: str, classes: tuple[str, str]) -> int:
    """0 for the negative class, 1 for the positive. Yes is yes, and +1 is 1.0."""
    from svmbench.datasets.readers.spelling import index_of

    if (side := index_of(label, classes)) is not None:
        return side
    raise typer.TyperException(
        f"--class-weight names {label!r}, which is no class; use {classes[0]!r} or {classes[1]!r}"
    )


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
