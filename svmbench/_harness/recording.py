"""Filling in a record: from the problem, the timing, and the problem's other answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from svmbench._harness.timing import Timing
from svmbench._judge import SUPPORT_THRESHOLD, Answer, Certificate, agreement, weight_distance
from svmbench._problem import Problem, Solution
from svmbench._problem.solution import stated_claim
from svmbench._recipe import Prepared, kernel_gamma_of, map_features
from svmbench._records import Record

_FROM_CERTIFICATE = (
    {field.name for field in fields(Certificate)} & {field.name for field in fields(Record)}
) - {"status", "reason"}


@dataclass(frozen=True, eq=False)
class Result:
    record: Record
    answer: Answer | None = None  # None if there is nothing to compare


def problem_record(prepared: Prepared, problem_id: str) -> Record:
    """The fields that all of a problem's records share."""
    recipe, problem = prepared.recipe, prepared.problem
    has_width = recipe.kernel in ("gaussian", "polynomial") or recipe.features == "landmarks"
    weight = recipe.class_weight
    return Record(
        problem_id=problem_id,
        dataset=prepared.dataset.name,
        n_samples=problem.n_samples,
        n_features=problem.n_features,
        seed=recipe.seed,
        scale=recipe.scale,
        task=recipe.task,
        C=problem.C,
        kernel=recipe.kernel,
        kernel_gamma=kernel_gamma_of(recipe, prepared.dataset) if has_width else None,
        degree=recipe.degree if recipe.kernel == "polynomial" else None,
        coef0=recipe.coef0 if recipe.kernel == "polynomial" else None,
        features=recipe.features,
        epsilon=recipe.epsilon if recipe.task == "regression" else None,
        nu=recipe.nu if recipe.task == "one-class" else None,
        class_weight=f"{weight[0]:g}:{weight[1]:g}" if isinstance(weight, tuple) else weight,
        solver="",
        tol=0.0,
        status="error",
    )


def result_of(record: Record, problem: Problem, timing: Timing) -> Result:
    attempt = timing.attempt
    solution, certificate = attempt.solution, attempt.certificate
    record = replace(record, status=attempt.status, reason=attempt.reason, seconds=attempt.seconds)
    if solution is None or certificate is None:
        return Result(record)
    if timing.times:
        low, median, high = np.percentile(timing.times, [25, 50, 75]).tolist()
        spread = high - low if len(timing.times) > 1 else None
        record = replace(record, seconds=median, seconds_spread=spread)
    record = replace(
        record,
        **{name: getattr(certificate, name) for name in _FROM_CERTIFICATE},
        claim=stated_claim(solution),
        intercept=solution.intercept,
        support_threshold=None if certificate.n_support is None else SUPPORT_THRESHOLD,
        repeats=len(timing.times),
        iterations=solution.iterations,
        tuning=solution.tuning,
        trace=timing.trace,
        peak_memory_mb=timing.peak_memory_mb and round(timing.peak_memory_mb, 2),
    )
    if attempt.status in ("error", "infeasible"):
        return Result(record)
    return Result(record, Answer.of(problem, solution, certificate))


def with_heldout_error(record: Record, prepared: Prepared, solution: Solution) -> Record:
    rows = prepared.heldout
    if rows is None or rows.y is None:  # one-class has nothing to be wrong about
        return record
    points = map_features(prepared.recipe, prepared.dataset, rows.X)
    scores = solution.decision_function(prepared.problem, points)
    if prepared.problem.task == "regression":
        return replace(record, heldout_rmse=math.dist(scores, rows.y) / math.sqrt(len(scores)))
    return replace(record, heldout_error=float(np.mean((scores >= 0) != (rows.y > 0))))


def with_agreement(problem: Problem, results: Sequence[Result]) -> list[Record]:
    """One problem's records, each compared with the answer that has the smallest gap."""
    answers = [(result.record, result.answer) for result in results if result.answer is not None]
    bounded = [(record, answer) for record, answer in answers if math.isfinite(_gap(record))]
    if not bounded:
        return [result.record for result in results]
    best, reference = min(bounded, key=lambda pair: _gap(pair[0]))

    def completed(record: Record, answer: Answer) -> Record:
        return replace(
            record,
            **vars(agreement(problem, answer, reference)),
            reference_solver=best.solver,
            reference_gap=best.relative_gap,
            distances={
                other.solver: weight_distance(answer, theirs)
                for other, theirs in answers
                if _are_rivals(record, other)
            },
        )

    with np.errstate(all="ignore"):  # a wild answer gets a distance of infinity
        return [r.record if r.answer is None else completed(r.record, r.answer) for r in results]


def _gap(record: Record) -> float:
    return math.inf if record.relative_gap is None else record.relative_gap


def _are_rivals(a: Record, b: Record) -> bool:
    same_request = (a.tol, a.threads) == (b.tol, b.threads)
    return a.solver != b.solver and same_request and not (a.as_shipped or b.as_shipped)
