"""Values as table cells. A value that does not apply is an empty cell."""

import math
from collections.abc import Callable
from dataclasses import replace

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Cell
from svmbench._report.results import certified_time, has_failed

_VERDICTS = {"time_limit": "timed out"}


def number(value: float | None, form: Callable[[float], str]) -> Cell:
    return Cell() if value is None or not math.isfinite(value) else Cell(form(value), value)


def count(value: float | None) -> Cell:
    return number(value, "{:,.0f}".format)


def small(value: float | None) -> Cell:
    return number(value, text.bound)


def rmse(value: float | None) -> Cell:
    return number(value, lambda known: text.significant(known, 3))


def target(tol: float) -> Cell:
    return Cell(text.target(tol), tol)


def objective(value: float | None, record: Record) -> Cell:
    return number(value, lambda known: text.objective(known, record.relative_gap))


def gap(record: Record | None) -> Cell:
    if record is None:
        return Cell()
    return replace(small(record.relative_gap), tone="failed" if has_failed(record) else None)


def memory(record: Record) -> Cell:
    return number(record.peak_memory_mb, lambda mb: f"{mb:,.0f}" if mb >= 1 else "<1")


def claim(record: Record) -> Cell:
    return Cell((record.claim or "").replace("_", " "))


def verdict(record: Record) -> Cell:
    word = _VERDICTS.get(record.status, record.status) if record.tried else "not tried"
    if record.status == "unsupported":
        return Cell(word, tone="aside")
    return Cell(word, tone="failed" if has_failed(record) else None)


def time_to_target(record: Record | None, winner: Record | None = None) -> Cell:
    """A time only for a certified answer: anything else is its verdict, which sorts last."""
    if record is None:
        return Cell()
    if certified_time(record) == math.inf:
        return verdict(record)
    cell = number(record.seconds, text.duration)
    return replace(cell, tone="best") if record is winner else cell
