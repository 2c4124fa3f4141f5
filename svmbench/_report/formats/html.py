"""One self-contained page."""

import base64
import hashlib
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from svmbench._report.document import Document, Table
from svmbench._report.text import printable

_MOST_ROWS_OPEN = 48


def page(document: Document, drawings: Mapping[str, bytes]) -> str:
    """`drawings` holds each chart's SVG, by its name."""
    loader = PackageLoader("svmbench._report.formats", ".")
    templates = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = printable
    templates.tests["table"] = lambda content: isinstance(content, Table)
    script, style = (loader.get_source(templates, name)[0] for name in ("page.js", "page.css"))
    return templates.get_template("page.html.jinja").render(
        document=document,
        drawings={name: _base64(svg) for name, svg in drawings.items()},
        most_rows_open=_MOST_ROWS_OPEN,
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
