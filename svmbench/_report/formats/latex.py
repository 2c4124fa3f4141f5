"""LaTeX in plain ASCII, for any engine. It needs booktabs, and longtable for a long table."""

import re
import textwrap
import unicodedata

from svmbench._report.document import Cell, Table
from svmbench._report.text import printable

_MOST_ROWS_ON_A_PAGE = 45
_LINE = 84  # characters of a heading that fit across a page
_COMMANDS = {
    **{character: "\\" + character for character in "#$%&_"},
    **{character: f"{{{character}}}" for character in "[]*-"},  # special after \\, or a ligature
    **{character: f"$\\{character}$" for character in "{}"},
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"$\backslash$",
    "^": r"\^{}",
    "~": r"\~{}",
    "`": r"\`{}",
    '"': "''",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "≠": r"$\neq$",
    "∞": r"$\infty$",
    "∝": r"$\propto$",
    "√": r"$\surd$",
    "′": "$'$",
    **{letter: f"$\\{unicodedata.name(letter).split()[-1].lower()}$" for letter in "αγεθνσω"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def as_latex(table: Table) -> str:
    """A bare table, to be put in a float with a caption of the author's own."""
    n_columns = len(table.headers)
    headers = [_header(h, i < table.text_columns) for i, h in enumerate(table.headers)]
    lines = [r"\toprule", " & ".join(headers) + r" \\"]
    is_long = len(table.rows) + len(list(table.groups())) > _MOST_ROWS_ON_A_PAGE
    for place, (group, rows) in enumerate(table.groups()):
        lines.append(r"\addlinespace" if place else r"\midrule" + (r" \endhead" if is_long else ""))
        lines += [
            rf"\multicolumn{{{n_columns}}}{{@{{}}l}}{{\textit{{{escaped(part)}}}}} \\*"
            for part in textwrap.wrap(group, _LINE)
        ]
        lines += [" & ".join(map(_cell, row.cells)) + r" \\" for row in rows]
    environment = "longtable" if is_long else "tabular"
    columns = "l" * table.text_columns + "r" * (n_columns - table.text_columns)
    comment = textwrap.wrap(escaped(f"{table.title}. {table.caption}"), 98)
    return "\n".join(
        [
            *(f"% {line}" for line in comment),
            r"{\footnotesize\setlength{\tabcolsep}{4pt}%",
            rf"\begin{{{environment}}}{{@{{}}{columns}@{{}}}}",
            *lines,
            r"\bottomrule",
            rf"\end{{{environment}}}}}",
            "",
        ]
    )


def escaped(text: str) -> str:
    commands = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", commands).replace("$$", "${}$")


def _character(character: str) -> str:
    if character in _COMMANDS or character.isascii():
        return _COMMANDS.get(character, character)
    letter, *marks = unicodedata.normalize("NFD", character)
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"  # pdfLaTeX would stop at it


def _header(header: str, is_text: bool) -> str:
    lines = textwrap.wrap(header, 14, break_on_hyphens=False)
    if len(lines) < 2:
        return escaped(header)
    stacked = r" \\ ".join(map(escaped, lines))
    return rf"\shortstack[{'l' if is_text else 'r'}]{{{stacked}}}"


def _cell(cell: Cell) -> str:
    text = escaped(cell.text)
    if cell.value is not None and cell.value < 0:
        text = text.replace("{-}", "$-$", 1)
    command = {"best": r"\textbf", "failed": r"\textit"}.get(cell.tone or "")
    return f"{command}{{{text}}}" if command and text else text
