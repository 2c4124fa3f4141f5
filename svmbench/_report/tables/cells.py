"""Values as table cells. A value that does not apply is an empty cell."""

import math
from collections.abc import Callable
from dataclasses import replace

from svmbench._judge.certificate import SETTLES_SUPPORT
from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import TableCell
from svmbench._report.results import certified_time, has_failed
from svmbench._report.standings import is_tie

_VERDICTS = {"time_limit": "timed out"}


def number(value: float | None, form: Callable[[float], str]) -> TableCell:
    return (
        TableCell() if value is None or not math.isfinite(value) else TableCell(form(value), value)
    )


def count(value: float | None) -> TableCell:
    return number(value, "{:,.0f}".format)


def support(record: Record) -> TableCell:
    """The count of support vectors, hedged where the answer's gap does not settle it."""
    cell = count(record.n_support)
    is_loose = cell.text and (record.relative_gap or 0.0) > SETTLES_SUPPORT
    return replace(cell, text=f"about {cell.text}") if is_loose else cell


def small(value: float | None) -> TableCell:
    return number(value, text.bound)


def rmse(value: float | None) -> TableCell:
    return number(value, lambda known: text.significant(known, 3))


def target(tol: float) -> TableCell:
    return TableCell(text.target(tol), tol)


def objective(value: float | None, record: Record) -> TableCell:
    return number(value, lambda known: text.objective(known, record.relative_gap))


def gap(record: Record | None) -> TableCell:
    if record is None:
        return TableCell()
    return replace(small(record.relative_gap), tone="failed" if has_failed(record) else None)


def memory(record: Record) -> TableCell:
    return number(record.peak_memory_mb, lambda mb: f"{mb:,.0f}" if mb >= 1 else "<1")


def claim(record: Record) -> TableCell:
    return TableCell((record.claim or "").replace("_", " "))


def verdict(record: Record) -> TableCell:
    word = _VERDICTS.get(record.status, record.status) if record.tried else "not tried"
    if record.status == "unsupported":
        return TableCell(word, tone="aside")
    return TableCell(word, tone="failed" if has_failed(record) else None)


def time_to_target(record: Record | None, winner: Record | None = None) -> TableCell:
    """A time only for a certified answer: anything else is its verdict, which sorts last."""
    if record is None:
        return TableCell()
    if certified_time(record) == math.inf:
        return verdict(record)
    cell = number(record.seconds, text.duration)
    return replace(cell, tone="best") if winner and is_tie(record, winner) else cell
