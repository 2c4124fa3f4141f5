"""One solver's outcomes as text: the same for the terminal and for a failed assertion."""

from collections import Counter
from collections.abc import Sequence

from svmbench._check.cases import Case
from svmbench._check.gate import Outcome
from svmbench._diagnosis import Finding

_FEW_ROWS = 50


def failures(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.result == "failed"]


def describe(solver: str, outcomes: Sequence[Outcome], *, every_case: bool = False) -> str:
    """A headline, a line for each case that needs one, and the diagnosis."""
    lines = [f"{solver}: {_headline(outcomes)}"]
    width = max((len(outcome.case.name) for outcome in outcomes), default=0)
    for outcome in outcomes:
        if every_case or outcome.result in ("failed", "note"):
            mark = {"passed": "ok", "failed": "FAILED"}.get(outcome.result, outcome.result)
            lines.append(f"  {mark:<8}{outcome.case.name:<{width}}  {_measurement(outcome)}")
    for outcome in outcomes:
        if outcome.result == "note":
            lines.append(f"Note on {outcome.case.name}: {outcome.finding}")
    return "\n".join([*lines, *_diagnosis(failures(outcomes))])


def _headline(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.result for outcome in outcomes)
    parts = [f"{counts['passed']} passed"]
    if counts["failed"]:
        parts.insert(0, f"{counts['failed']} FAILED")
    if counts["note"]:
        parts.append(f"{counts['note']} with a note")
    if stalls := [outcome.case.name for outcome in outcomes if outcome.floor is None]:
        parts.append(f"{len(stalls)} with no floor ({', '.join(stalls)})")
    if abandoned := counts["not run"] - len(stalls):
        parts.append(f"{abandoned} not run")
    return ", ".join(parts)


def _measurement(outcome: Outcome) -> str:
    certificate = outcome.certificate
    if outcome.moved or certificate is None:
        return outcome.moved
    if certificate.status == "infeasible":
        return "proved inseparable"
    return f"gap {certificate.relative_gap:.1e} ≤ {outcome.floor:.0e}"


def _diagnosis(failed: list[Outcome]) -> list[str]:
    """Name the best-supported fault among the missing answers, and among the wrong ones.

    Other findings are mostly that fault in disguise, so they wait until it is mended.
    """
    lines = []
    for answered in (False, True):
        found = [
            (outcome.case, outcome.finding)
            for outcome in failed
            if outcome.finding and _has_answer(outcome) == answered
        ]
        if not found:
            continue
        votes: Counter[str] = Counter()
        for case, finding in found:
            votes[finding.fault] += _weight(case, finding)
        fault = votes.most_common(1)[0][0]
        showing = [(case, finding) for case, finding in found if finding.fault == fault]
        case, finding = max(showing, key=lambda pair: pair[0].problem.n_samples)
        others = f" and {len(showing) - 1} more" if len(showing) > 1 else ""
        lines += [f"Diagnosis: {fault} ({case.name}{others})", f"  {finding.detail}"]
        if len(failed) <= 2:
            lines.append(f"  about {case.name}: {case.about}")
    return lines


def _weight(case: Case, finding: Finding) -> int:
    if case.problem.n_samples < _FEW_ROWS:
        return 1  # on a handful of rows, one fault can look exactly like another
    if finding.by_elimination:
        return 3
    if finding.vague:
        return 10
    return 1000 if finding.other_problem else 100


def _has_answer(outcome: Outcome) -> bool:
    return outcome.certificate is not None and outcome.certificate.status != "error"
