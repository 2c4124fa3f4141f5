"""The verdict, and the tables and figures that stand with it."""

from itertools import product

import pytest

from svmbench._records import TracePoint
from svmbench._report.formats import markdown

from .fabricated import cell, document_of, race, rows_of, study, unanswered
from .test_folder import axes_of


def duels(times, solvers=("primal-qp", "dual-qp")):
    """A problem for each tuple of times."""
    return [
        cell(solver, seconds, n_samples=100 + k)
        for k, each in enumerate(times)
        for solver, seconds in zip(solvers, each, strict=True)
    ]


def test_the_page_opens_with_a_verdict_and_a_figure_and_stays_short(full_size):
    lines = markdown.page(document_of(full_size)).splitlines()
    assert lines.index("## Verdict") < 5 and len(lines) <= 200
    assert any(line.startswith("![") for line in lines[:25])


@pytest.mark.parametrize(
    ("times", "verdict", "won", "ties"),
    [
        ([(1, 2)] * 4, "primal", "primal 4, dual 0", "0"),
        ([(2, 1)] * 3 + [(1, 1.05)], "dual", "primal 0, dual 3", "1"),
        ([(1, 2)] * 5 + [(2, 1)] * 4, "a tie", "primal 5, dual 4", "0"),
        ([(1, 2)] * 19 + [(2, 1)] * 11, "a tie", "primal 19, dual 11", "0"),
        ([(1, 2)] * 21 + [(2, 1)] * 9, "primal", "primal 21, dual 9", "0"),
        ([(1, 2)] + [(1, 1.05)] * 5, "a tie", "primal 1, dual 0", "5"),
    ],
)
def test_a_side_wins_only_by_more_than_chance(times, verdict, won, ties):
    (row,) = rows_of(duels(times), "primal-or-dual")
    assert (row["verdict"], row["problems won"], row["ties"]) == (verdict, won, ties)


def test_the_question_is_answered_three_ways_and_the_default_takes_no_side():
    solvers = ("primal-qp", "dual-qp", "subgradient", "smo", "interior-point", "auto")
    rows = rows_of(duels([(8, 16, 4, 1, 2, 0.1)] * 3, solvers), "primal-or-dual")
    assert [(row["between"], row["lead in time"]) for row in rows] == [
        ("general QP solvers", "primal 2.0×"),
        ("each side's best SVM solver", "dual 4.0×"),
        ("primal-dual and any primal", "primal-dual 2.0×"),
        ("primal-dual and any dual", "dual 2.0×"),
    ]


def test_a_side_that_fails_loses_the_problem():
    records = [cell("primal-qp", 9.0), unanswered("error", "dual-qp", formulation="dual")]
    assert rows_of(records, "primal-or-dual")[0]["problems won"] == "primal 1, dual 0"


def test_the_default_is_measured_with_its_worst_case():
    records = duels([(1, 8, 100), (1, 0.5, 100)], ("auto", "liblinear", "libsvm"))
    records += [cell("auto", C=9.0), cell("liblinear", 2.0, C=9.0)]
    assert (
        "auto, the default, is 2.0× as fast as liblinear, the strongest library, over the 3 that "
        "both certified, and 0.50× at worst."
    ) in document_of(records).verdict[0]


def test_the_verdict_counts_what_the_default_missed():
    records = duels([(1, 8)] * 2, ("auto", "liblinear"))
    records += [unanswered("time_limit", "auto", C=9.0), cell("liblinear", C=9.0)]
    assert document_of(records).verdict[0].endswith("auto missed 1 that a rival certified.")


def test_one_problem_has_one_table_and_its_duels_are_given_as_ratios():
    solvers = ("primal-qp", "dual-qp", "subgradient", "smo", "interior-point")
    records = [*duels([(8, 32, 1.01, 1, 0.5)], solvers), unanswered("time_limit", "libsvm")]
    document = document_of(records)
    assert document.verdict[1] == (
        "Primal or dual, on linear problems: between general QP solvers, the primal wins, by 4.0×; "
        "between each side's best SVM solver, it is a tie; the primal-dual method beats both."
    )
    assert [name for name in document.tables() if name.startswith("front")] == ["front-answers"]
    rows = {row["solver"]: row for row in rows_of(records, "front-answers")}
    assert (rows["smo"]["objective"], rows["smo"]["time"]) == ("100.0000", "1.0 s")
    assert (rows["libsvm"]["objective"], rows["libsvm"]["time"]) == ("", "timed out")


def test_a_tie_is_a_tie_in_every_sentence_and_in_bold():
    times = {"smo": 1, "active-set": 1.01, "libsvm": 1.02, "dual-qp": 9}
    records = [cell(solver, seconds) for solver, seconds in times.items()]
    one = document_of(records)
    assert one.verdict[0].count(" or ") == 2 and one.verdict[0].endswith("a tie.")
    assert one.findings[0].endswith("and libsvm (dual) tie for fastest.")
    tones = [row.cells[-1].tone for row in one.tables()["front-answers"].rows]
    assert tones.count("best") == 3

    two = document_of(records + [cell(solver, seconds, C=2.0) for solver, seconds in times.items()])
    assert two.recommendation[0].count("fastest on 2") == 3 and "a tie" in two.recommendation[0]
    assert two.findings[0].endswith("A tie counts for each.")


def test_a_wide_spread_does_not_tie_distant_medians():
    records = [cell("primal-qp", 4.0, seconds_spread=9.0), cell("dual-qp", 1.0)]
    assert rows_of(records, "primal-or-dual")[0]["verdict"] == "dual"


def test_held_out_error_is_measured_from_the_best_answer_even_if_that_ran_as_shipped():
    records = [cell(s, heldout_error=0.18) for s in ("smo", "auto")]
    records.append(cell("libsvm", as_shipped=True, relative_gap=1e-15, heldout_error=0.18))
    said = "On 1 problem, neither the solver nor the gap changes the held-out error."
    assert document_of(records).verdict[-1] == said


def test_the_map_gives_each_c_one_chart_and_names_those_left_out():
    records = [
        cell(solver, n_samples=n, n_features=d, C=C, tol=tol)
        for solver, n, d, C, tol in product(
            ("smo", "libsvm"), (100, 900), (2, 20), (2.0, 3.0, 4.0, 5.0), (1e-2, 1e-4)
        )
    ]
    (gallery,) = (s.content for s in document_of(records).front if s.name == "map")
    assert [chart.title for chart in gallery.charts] == [f"blobs, C={C}, gap 1e-4" for C in "234"]
    assert gallery.caption.endswith("There was no room for blobs, C=5.")


def test_a_librarys_curve_is_its_unbeaten_runs_whether_searched_or_timed():
    searched = (TracePoint(0, 2.0, 100.0, 99.9), TracePoint(1, 9.0, 100.0, 100 - 1e-4))
    tuned = {"tuning": {"tol": 1.0}}
    records = [cell("libsvm", 1.0, tol=1e-1, **tuned), cell("libsvm", 3.0, trace=searched, **tuned)]
    curve = axes_of(document_of(records).charts()["convergence-gap-blobs-100-20"]).lines[0]
    assert list(curve.get_xdata()) == [1.0, 2.0, 3.0]
    assert curve.get_ydata() == pytest.approx([0.05, 1e-3, 5e-7], rel=0.05)


def test_solvers_that_are_level_tie_for_first():
    records = [cell(s, t, C=C) for C in (1.0, 2.0) for s, t in (("smo", 1), ("libsvm", 1.05))]
    assert "smo and libsvm tie for first" in document_of(records).verdict[0]


def test_the_verdict_says_how_far_held_out_error_moves():
    records = [cell(heldout_error=0.10), cell("libsvm", tol=1e-2, heldout_error=0.125)]
    said = "held-out error by at most 2.5 points at 1e-2 and nothing at 1e-6."
    assert document_of(records).verdict[-1].endswith(said)


def test_the_scope_tells_the_problems_that_were_raced_from_the_rest():
    records = [cell("smo"), cell("libsvm"), cell("smo", C=2.0), cell("smo", C=3.0)]
    assert "3 problems of 100 rows, 2 of them with one solver alone." in document_of(records).scope
    assert "alone" not in document_of(records[:2]).scope
    assert "alone" not in document_of(records[2:]).scope


@pytest.mark.parametrize(("distance", "is_named"), [(0.2, True), (1e-5, False)])
def test_a_solver_with_a_caveat_is_named_if_its_weights_are_the_furthest(distance, is_named):
    primal = cell("primal-qp", distances={"smo": 1e-3, "libsvm": distance})
    records = [primal, cell("smo"), cell("libsvm", solver_note="penalises the intercept")]
    assert ("involves libsvm" in document_of(records).verdict[-1]) == is_named


def test_a_grid_without_landmarks_is_not_named_after_them():
    records = [r for r in study() if r.dataset == "moons" and r.features is None]
    assert "landmarks" not in document_of(records).tables()["landmarks"].title


def test_a_cell_that_was_not_tried_shows_no_gap():
    records = [cell(), cell("libsvm", 6.6, tol=1e-2, status="time_limit", relative_gap=0.81)]
    records.append(unanswered("time_limit", "libsvm", tried=False))
    (row,) = rows_of(records, "speedups")
    assert row["baseline's time"] == "not tried, after an easier cell timed out"


def test_convergence_draws_each_point_of_a_trace():
    (record,) = race(["smo"], [1e-4], n_samples=100_000)
    charts = document_of([record]).charts()
    upper, lower, *_ = axes_of(charts["convergence-bounds-blobs-100000-20"]).lines
    assert list(upper.get_ydata()) == [point.objective for point in record.trace]
    assert list(lower.get_ydata()) == [point.lower_bound for point in record.trace]
    curve = axes_of(charts["convergence-gap-blobs-100000-20"]).lines[0].get_xydata()
    assert curve[-1] == pytest.approx([record.seconds, record.relative_gap], rel=1e-3)
