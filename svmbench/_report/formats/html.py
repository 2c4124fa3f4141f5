"""One self-contained page."""

import base64
import hashlib
import re
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from svmbench._report.document import Document, Table
from svmbench._report.text import printable

_UNBROKEN = re.compile(r"\b\d[\d.]*e-\d+|\b[nd] = [\d,]+")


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
    templates.filters["prose"] = _prose
    templates.tests["table"] = lambda content: isinstance(content, Table)
    script, style = (loader.get_source(templates, name)[0] for name in ("page.js", "page.css"))
    return templates.get_template("page.html.jinja").render(
        document=document,
        drawings={name: _base64(svg) for name, svg in drawings.items()},
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _prose(text: str) -> Markup:
    """Escaped, and with no line break in the middle of 1e-4."""
    escaped = str(escape(printable(text)))
    return Markup(_UNBROKEN.sub(r'<span class="whole">\g<0></span>', escaped))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
