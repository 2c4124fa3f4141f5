"""The docs' examples run, their links resolve, and the references name everything public."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

import svmbench
from svmbench._cli import app, main
from svmbench.datasets import catalogue

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page for folder in (".", "docs", "examples", "results") for page in (ROOT / folder).glob("*.md")
)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """The fragments that GitHub gives the page's headings."""
    parsed = tokens(page)
    titles = (parsed[i + 1] for i, token in enumerate(parsed) if token.type == "heading_open")
    texts = ("".join(child.content for child in title.children) for title in titles)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def run_command(command):
    """A plain `svmbench` command runs in this process, which spares it the imports."""
    if re.fullmatch(r"svmbench [\w\s.,/=-]+", command):
        assert main(command.split()[1:]) == 0, command
    else:
        subprocess.run(["bash", "-exo", "pipefail", "-c", command], check=True)


@pytest.mark.parametrize(
    "name", ["your-data", "your-solver", "your-model", "train-a-model", "python"]
)
def test_examples_run_in_order(name, tmp_path, monkeypatch):
    page = ROOT / "docs" / f"{name}.md"
    blocks = [t for t in tokens(page) if t.type == "fence" and t.info in ("sh", "python")]
    assert blocks
    words = set(re.findall(r"\w+", " ".join(block.content for block in blocks)))
    downloads = {entry.name for entry in catalogue() if entry.kind == "download"}
    assert not words & downloads, "the examples must run offline"

    # A page may tell its reader to work in the checkout, or in examples/.
    for copy in (tmp_path, tmp_path / "examples"):
        shutil.copytree(ROOT / "examples", copy, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # The example solver stalls on the extreme cases, which give only a note however long it has.
    monkeypatch.setattr("svmbench._check.gate._EXTREME_TIME_LIMIT", 0.02)
    namespace = {"__name__": "__main__"}
    for block in blocks:
        if block.info == "sh":
            for command in block.content.replace("\\\n", "").splitlines():
                run_command(command)
        else:
            # The blank lines make a traceback point at the page's own line.
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    children = (child for token in tokens(page) for child in token.children or ())
    broken = []
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in children)):
        scheme, _, path, _, fragment = urlsplit(link)
        target = page.parent / unquote(path) if path else page
        if not scheme and not (
            target.exists()
            and (not fragment or target.suffix != ".md" or unquote(fragment) in anchors(target))
        ):
            broken.append(link)
    assert not broken


def test_the_command_line_page_has_exactly_the_flags_that_exist():
    group = typer.main.get_command(app)
    parameters = [p for command in (group, *group.commands.values()) for p in command.params]
    flags = {flag for parameter in parameters for flag in parameter.opts if flag.startswith("--")}
    text = (ROOT / "docs" / "command-line.md").read_text("utf-8")
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text)) == flags | {"--help"}


def test_the_python_page_has_every_public_name():
    text = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in svmbench.__all__ if f"`{name}" not in text] == []
