"""GitHub's Markdown. Long tables are folded, and the longest are left to their CSV files."""

import re
from collections.abc import Iterator, Sequence

from svmbench._report.document import Document, Gallery, Section, Table, TableCell
from svmbench._report.text import counted, printable

_MOST_ROWS = 480  # GitHub stops rendering a page near 500 kB
# Markup anywhere, an underscore outside a word, and the makings of a link or an emoji's name.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=(?i:www))\.")
_BULLET = re.compile(r"^(\d*)([-+.)])(?=[ -]|$)")


def page(document: Document) -> str:
    blocks = ["# SVM solver benchmark", escaped(document.scope)]
    blocks += _bullets("Findings", document.findings)
    blocks += _bullets("Recommendation", document.recommendation)
    blocks += _bullets("Failures", document.failures)
    for section in document.sections:
        blocks += [f"## {escaped(section.content.title)}", escaped(section.content.caption)]
        blocks += _body(section)
    blocks += _bullets("Notes", document.notes)
    blocks.append("`svmbench report` made this page from [records.jsonl](records.jsonl).")
    return "\n\n".join(blocks) + "\n"


def escaped(text: str) -> str:
    return _BULLET.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text)))


def _bullets(title: str, sentences: Sequence[str]) -> list[str]:
    return [f"## {title}", "\n".join(f"- {escaped(s)}" for s in sentences)] if sentences else []


def _body(section: Section) -> Iterator[str]:
    content = section.content
    if isinstance(content, Gallery):
        yield "\n".join(
            f"![{escaped(chart.title)}](figures/{name}.svg)"
            for name, chart in section.charts().items()
        )
        return
    name, rows = section.name, counted(len(content.rows), "row")
    links = f"[CSV](tables/{name}.csv) · [LaTeX](tables/{name}.tex)"
    if len(content.rows) > _MOST_ROWS:
        yield f"Its {rows} are too many for this page: {links}"
    elif content.is_long:
        yield from (f"<details><summary>{rows}</summary>", _table(content), "</details>", links)
    else:
        yield from (_table(content), links)


def _table(table: Table) -> str:
    lead = [table.group_header] if table.group_header else []
    n_left = len(lead) + table.text_columns
    headers = [escaped(header) for header in (*lead, *table.headers)]
    lines = [headers, [":--" if i < n_left else "--:" for i in range(len(headers))]]
    for group, rows in table.groups():
        for place, row in enumerate(rows):
            heading = ["" if place else escaped(group)] if lead else []
            lines.append([*heading, *map(_cell, row.cells)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(cell: TableCell) -> str:
    text = escaped(cell.text)
    if cell.value is not None:
        text = text.replace(" ", "\N{NO-BREAK SPACE}")
    mark = {"best": "**", "failed": "*"}.get(cell.tone or "", "")
    return f"{mark}{text}{mark}" if text else ""
