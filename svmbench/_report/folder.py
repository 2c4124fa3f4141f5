"""Writing a report's files."""

import re
from collections.abc import Sequence
from pathlib import Path

from svmbench._problem import InputError
from svmbench._records import Record
from svmbench._report.contents import DETAILS, FRONT, compose
from svmbench._report.document import Document
from svmbench._report.formats import html, markdown
from svmbench._report.formats.latex import as_latex
from svmbench._report.formats.spreadsheet import as_csv
from svmbench._report.results import Results

_KINDS = "|".join(FRONT | DETAILS)
_OUR_NAMES = re.compile(rf"tables/({_KINDS})\.(csv|tex)|figures/({_KINDS})-[a-z0-9-]+\.(svg|pdf)")


def write_report(records: Sequence[Record], out: Path) -> None:
    """Write report.md, report.html, tables/ and figures/. Equal records give equal bytes."""
    document = compose(Results(records))
    files = {name: content.encode() for name, content in text_files(document).items()}
    drawings = {}
    for name, chart in document.charts().items():
        from svmbench._report.canvas import render

        drawings[name], pdf = render(chart)
        files |= {f"figures/{name}.svg": drawings[name], f"figures/{name}.pdf": pdf}
    files["report.html"] = html.page(document, drawings).encode()
    try:
        _replace_files(out, files)
    except OSError as error:
        raise InputError(
            f"cannot write {error.filename or out} ({error.strerror}); the records are safe, so "
            "fix that and run `svmbench report` on their folder"
        ) from None


def text_files(document: Document) -> dict[str, str]:
    """All that needs no drawing, by its path in the folder."""
    files = {"report.md": markdown.page(document)}
    for name, table in document.tables().items():
        files |= {f"tables/{name}.csv": as_csv(table), f"tables/{name}.tex": as_latex(table)}
    return files


def _replace_files(out: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    # What an earlier report left would pass for a part of this one.
    for path in [*out.glob("tables/*"), *out.glob("figures/*")]:
        name = path.relative_to(out).as_posix()
        if name not in files and _OUR_NAMES.fullmatch(name):
            path.unlink()
