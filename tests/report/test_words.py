"""The findings, the recommendation and the terminal."""

import math

import pytest
from rich.cells import cell_len

from .fabricated import awkward_study, cell, document_of, race, unanswered


def findings(records):
    document = document_of(records)
    return " ".join([*document.verdict, *document.findings])


def test_findings_say_who_wins_where():
    records = [
        record
        for n in (100, 200, 10_000)
        for record in race(["primal-qp", "dual-qp"], [1e-6], n_samples=n)
    ]
    said = findings(records)
    assert "dual-qp is fastest on 2 of 3 (n = 100 to 200, d = 20)" in said
    assert "primal-qp on 1 (n = 10,000, d = 20)" in said


@pytest.mark.parametrize(("objective", "verdict"), [(100.00005, "agree"), (101, "DISAGREE")])
def test_agreement_is_computed(objective, verdict):
    primal = cell("primal-qp", objective=objective, distances={"smo": 2e-4})
    said = findings([primal, cell("smo", objective=100.0)])
    assert f"Primal and dual {verdict}:" in said and "their ω by at most 2.0e-4" in said


def test_only_a_claim_of_success_can_be_unearned():
    honest = [cell(), cell("subgradient", status="inaccurate", claim="iteration_limit")]
    assert "Every claim of “solved” was earned" in findings(honest)
    boast = cell("dual-qp", status="inaccurate", relative_gap=0.57, as_shipped=True)
    said = findings([*honest, boast])
    assert "At their defaults: dual-qp in 1 of 1 claim (worst gap 5.7e-1)" in said
    assert "subgradient in" not in said


def test_the_summary_ends_with_the_fastest_to_each_gap_and_who_failed(printed):
    records = race(["smo", "subgradient", "primal-qp"], n_features=2)
    records.append(unanswered("error", "mine.py", n_features=2, reason="KeyError: 'C'"))
    failed, _, ending = " ".join(printed(records).split()).partition("Verdict")
    assert "To a gap of 1e-2: use smo (0.11 ms) or subgradient (0.11 ms), a tie" in ending
    assert "To a gap of 1e-6: use smo (0.32 ms); next is primal-qp (8.1 ms)" in ending
    assert "subgradient missed 1e-4 and 1e-6: used up its iterations at a gap of 2.0e-3" in failed
    assert "mine.py missed 1e-6: KeyError: 'C'." in failed


def test_subsamples_of_a_file_are_judged_at_the_largest():
    records = [r for n in (100, 200, 10_000) for r in race(["primal-qp", "dual-qp"], n_samples=n)]
    assert all("at 10,000 rows: use primal-qp" in s for s in document_of(records).recommendation)


def test_inseparable_data_gets_advice_and_no_blame():
    document = document_of([unanswered("infeasible", C=math.inf, claim="infeasible", seconds=0.1)])
    (advice,) = document.recommendation
    assert "use a finite C" in advice and not document.failures


def test_when_all_fail_nobody_is_recommended():
    document = document_of([cell(status="inaccurate", relative_gap=0.2), unanswered("error", "x")])
    assert document.recommendation == [
        "To a gap of 1e-6: no solver got there; smo came closest, 2.0e-1."
    ]
    assert "fastest" not in " ".join(document.findings)


@pytest.mark.parametrize("width", [None, 80, 200])
def test_the_terminal_is_not_overrun_and_no_word_is_broken(printed, width):
    output = printed(race() + race(kernel="gaussian", kernel_gamma=0.5), width)
    assert max(map(cell_len, output.splitlines())) <= min(width or 100, 100)
    table = output.partition("Failures")[0].partition("Verdict")[0]
    assert table.count("interior-point") == 2 and table.count("unsupported") == 3


def test_a_fourth_target_is_not_dropped(printed):
    output = (
        printed(race(["smo"], (1e-2, 1e-4, 1e-6, 1e-8)))
        .partition("Failures")[0]
        .partition("Verdict")[0]
    )
    assert all(f" 1e-{power} " in output for power in (2, 4, 6, 8))


def test_many_problems_are_condensed(printed, full_size):
    lines = printed(full_size).splitlines()
    assert (
        lines[1].startswith("Objective") and len(lines) < 120 and max(map(cell_len, lines)) <= 100
    )


def test_names_cannot_steer_the_terminal(printed):
    output = printed(awkward_study(), 100)
    assert "[red]" in output and "\x1b" not in output
