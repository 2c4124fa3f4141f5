import math
import random

import pytest

from svmbench._records import from_line, to_line
from svmbench._report import write_report
from svmbench._report.canvas import drawing, new_figure
from svmbench._report.contents import DETAILS, FRONT
from svmbench._report.folder import text_files

from .fabricated import LIMIT, awkward_study, cell, document_of, race, study, unanswered


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


def axes_of(chart):
    with drawing():
        axes = new_figure(chart.width, chart.width).subplots()
        chart.draw(axes)
    return axes


def test_a_full_study_fills_every_table_and_figure():
    names = [name for name in FRONT | DETAILS if name != "front-answers"]  # for one problem only
    assert [section.name for section in document_of(study()).sections] == names


def test_the_order_of_the_records_does_not_matter():
    records = awkward_study()
    shuffled = random.Random(0).sample(records, len(records))
    assert text_files(document_of(shuffled)) == text_files(document_of(records))


def test_equal_records_give_equal_bytes_and_only_the_figures_that_they_fill(tmp_path):
    for name in "ab":
        write_report(race(["smo"]), tmp_path / name)
    written = contents(tmp_path / "a")
    assert written == contents(tmp_path / "b")
    assert {name for name in written if "tables/" not in name} == {
        *("report.md", "report.html"),
        *("figures/gap-by-time-blobs-100-20.svg", "figures/gap-by-time-blobs-100-20.pdf"),
    }


def test_an_earlier_report_is_cleared_and_the_user_s_files_are_not(tmp_path):
    stale, kept = (
        {"tables/landmarks.csv", "figures/map-blobs.svg"},
        {"tables/a.csv", "figures/map.svg"},
    )
    for name in stale | kept:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    write_report([cell()], tmp_path)
    assert contents(tmp_path).keys() & (stale | kept) == kept


@pytest.mark.parametrize("status", ["time_limit", "error", "unsupported", "infeasible"])
def test_a_run_without_one_answer_is_still_a_report(status, tmp_path, printed):
    records = [unanswered(status, s, n_samples=n) for s in ("smo", "dual-qp") for n in (100, 1000)]
    write_report(records, tmp_path)
    for words in ((tmp_path / "report.md").read_text("utf-8"), printed(records)):
        assert "0 were certified" in words
        assert not any(word in words for word in ("None", "nan", "use smo", "is fastest"))


def test_no_records_are_a_report_too(tmp_path, printed):
    write_report([], tmp_path)
    assert "no records" in (tmp_path / "report.md").read_text() and "no records" in printed([])


def test_a_time_out_is_a_cross_at_the_limit_and_joins_no_line():
    records = [cell(n_samples=100), unanswered("time_limit", n_samples=1000, seconds=0.01)]
    (chart,) = document_of(records).charts().values()
    points = {
        (line.get_marker(), *point) for line in axes_of(chart).lines for point in line.get_xydata()
    }
    assert {point for point in points if point[1] == 1000 and point[2] < 1e9} == {
        ("x", 1000, LIMIT)
    }


def test_gap_against_time_shows_a_search_s_gap_and_no_time_out_as_an_answer():
    records = [cell(), cell("dual-qp"), unanswered("time_limit", "libsvm", relative_gap=0.25)]
    records.append(cell("libsvm", status="time_limit", relative_gap=0.5, as_shipped=True))
    chart = document_of(records).charts()["gap-by-time-blobs-100-20"]
    points = {(line.get_marker(), *xy) for line in axes_of(chart).lines for xy in line.get_xydata()}
    assert ("x", LIMIT, 0.25) in points
    assert 0.5 not in {gap for *_, gap in points}


def test_a_solver_keeps_its_colour_whoever_else_ran():
    colours = []
    for solvers in (["smo"], ["a.py", "b.py", "dual-qp", "smo"]):
        chart = document_of(race(solvers)).charts()["gap-by-time-blobs-100-20"]
        colours.append({line.get_label(): line.get_color() for line in axes_of(chart).lines})
    assert colours[0]["smo"] == colours[1]["smo"]
    assert len({colours[1][solver] for solver in solvers}) == 4


def test_a_run_and_its_stored_records_give_one_report():
    wild = {"time_limit": math.inf, "objective": math.inf, "relative_gap": math.nan}
    records = [cell(), cell("dual-qp", status="error", **wild)]
    stored = [from_line(to_line(record)) for record in records]
    assert text_files(document_of(records)) == text_files(document_of(stored))
