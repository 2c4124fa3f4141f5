"""The committed pages and tables are what the committed records generate."""

from pathlib import Path

import pytest

from svmbench._records import RECORDS_FILE, read_records
from svmbench._report.folder import text_files

from .fabricated import document_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("published", ["results", "results/large"])
def test_what_is_published_comes_from_its_records(published):
    folder = ROOT / published
    if not (folder / RECORDS_FILE).exists() and not (folder / "README.md").exists():
        pytest.skip(f"nothing is published in {published} yet")
    document = document_of(read_records(folder))
    expected = text_files(document)
    expected["README.md"] = expected.pop("report.md")
    found = {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for path in (folder / "README.md", *folder.glob("tables/*"))
    }
    stale = sorted(name for name in expected | found if expected.get(name) != found.get(name))
    remedy = f"svmbench report {published} && mv {published}/report.md {published}/README.md"
    assert not stale, f"out of date; run: {remedy}"
    assert {path.stem for path in folder.glob("figures/*.svg")} == set(document.charts()), remedy
