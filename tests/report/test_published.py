"""The committed pages are what the committed records generate."""

from pathlib import Path

import pytest

from svmbench._records import read_records
from svmbench._report.formats import markdown

from .fabricated import document_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("published", ["results", "results/large"])
def test_what_is_published_comes_from_its_records(published):
    folder = ROOT / published
    document, page = document_of(read_records(folder)), (folder / "README.md").read_text("utf-8")
    remedy = f"run `svmbench report` on a copy of {published}, and then benches/publish.py"
    assert page == markdown.page(document), remedy
    figures = {name for section in document.front for name in section.charts()}
    assert figures <= {path.stem for path in folder.glob("figures/*.svg")}, remedy
    lines = page.splitlines()
    assert len(lines) <= 200 and any(line.startswith("![") for line in lines[:25])
