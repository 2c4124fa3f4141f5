"""Saying in words why an answer is not certified. The verdict is the judge's, and never changes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from svmbench._judge import Certificate
from svmbench._models.neighbours import ABSENT, FREE, Match, Neighbour, Point, bound_from_margins
from svmbench.solvers.interface import Problem, Solution, measure, recover
from svmbench.solvers.interface.bounds import relative_gap, zero_objective_scale
from svmbench.solvers.interface.objectives import (
    intercept_interval,
    primal_objective,
    smallest_margin,
)
from svmbench.solvers.interface.problem import alpha_per_term

_EXPLAINED = 0.05  # an explanation has to account for all but this share of the gap
_NEAR_OPTIMAL = 3e-3  # and an answer is another problem's optimum only within this gap
_SAME_C = 0.05


@dataclass(frozen=True)
class Finding:
    fault: str  # the same words wherever this fault is found
    detail: str  # the evidence, and the remedy
    parameters: Mapping[str, float] = field(default_factory=dict)  # for which it would be optimal
    by_elimination: bool = False

    def __str__(self) -> str:
        return f"{self.fault}: {self.detail}"


@dataclass(frozen=True)
class _Evidence:
    point: Point
    certificate: Certificate
    tol: float
    lower: float  # the best lower bound known, which may be better than the certificate's
    bias: float

    def excess(self, intercept: float, sign: float = 1.0) -> float:
        """The relative gap of (sign·ω, intercept) against that bound."""
        point = self.point
        upper = primal_objective(point.hinges, sign * point.scores, point.norm_sq, intercept)
        return relative_gap(upper, self.lower, zero_objective_scale(point.problem))

    @property
    def gap(self) -> float:
        return self.excess(self.point.intercept)

    def is_mended_by(self, intercept: float, sign: float = 1.0) -> bool:
        return self.excess(intercept, sign) <= max(self.tol, _EXPLAINED * min(self.gap, 1.0))


def diagnose(
    problem: Problem, solution: Solution, certificate: Certificate, tol: float, bias: float = 1.0
) -> Finding:
    """The likeliest fault in a finite answer that `certificate` finds short of `tol`.

    `bias` is the constant feature to assume when testing for a penalised intercept.
    """
    assert certificate._scores is not None
    with np.errstate(all="ignore"):
        point = Point(problem, solution, certificate._scores)
        lower = max(certificate.lower_bound, bound_from_margins(point) or -math.inf)
        return next(_findings(_Evidence(point, certificate, tol, lower, bias)))


def _findings(evidence: _Evidence) -> Iterator[Finding]:
    """From the most particular explanation to the most general."""
    point, gap = evidence.point, evidence.certificate.relative_gap
    alpha = point.solution.alpha
    if not (point.direction.any() or point.intercept or (alpha is not None and alpha.any())):
        yield Finding("the answer is all zeros", "it never left its starting point")
    yield from _other_parameters(evidence)
    if evidence.gap > evidence.tol:
        yield from _wrong_signs(evidence)
        yield from _other_problems(evidence)
    if alpha is not None:
        yield from _faults_of_alpha(evidence)
    if evidence.gap > evidence.tol:
        yield from _wrong_intercept(evidence)
    if point.hinges.hard:
        yield from _wrong_scale(evidence)
    if alpha is not None and evidence.gap <= min(evidence.tol, _EXPLAINED * gap):
        yield Finding(
            "ω and γ are optimal, but α is not",
            "return the α that belongs to them, in the order of the rows, or none",
        )
    yield Finding(
        "it stopped early",
        "no other fault shows, so tighten its stopping rule or allow it more iterations",
        by_elimination=True,
    )


def _wrong_signs(evidence: _Evidence) -> Iterator[Finding]:
    point, intercept = evidence.point, evidence.point.intercept
    if evidence.is_mended_by(-intercept):
        yield Finding(
            "the intercept has the wrong sign",
            f"it is {intercept:.6g} and {-intercept:.6g} fits; f(x) = ωᵀx + γ adds it",
        )
    if point.problem.task != "classification":
        return
    # The answer's own α is of no use as a bound here, so ask which way round f fits the labels.
    flipped = Solution(
        weights=-point.direction if point.problem.is_linear else None,
        coef=None if point.problem.is_linear else -point.direction,
        intercept=-intercept,
    )
    mirror = Point(point.problem, flipped, -point.scores)
    if evidence.is_mended_by(-intercept, -1.0) or mirror.match(
        Neighbour(point.problem.C), _NEAR_OPTIMAL * min(evidence.gap, 1.0)
    ):
        yield Finding(
            "the classes are swapped",
            "ω and γ both have the wrong sign; the label that sorts last is +1",
        )
    if evidence.is_mended_by(intercept, -1.0):
        yield Finding("ω has the wrong sign", "−ω fits with this intercept; ω = Σαyx")


def _other_parameters(evidence: _Evidence) -> Iterator[Finding]:
    """ν shows in the sum of α, and ε in the residuals of the free support vectors."""
    point, problem, alpha = evidence.point, evidence.point.problem, evidence.point.solution.alpha
    if alpha is None or not alpha.any() or problem.task == "classification":
        return
    if problem.task == "one-class":
        name, given, found = "ν", problem.nu, {"nu": alpha.sum() / problem.sample_weight.sum()}
        value = found["nu"]
    else:
        size = np.abs(alpha) / np.where(problem.sample_weight > 0, problem.sample_weight, np.inf)
        free = (size > 1e-4 * size.max()) & (size < (1 - 1e-4) * size.max())
        residuals = np.abs(problem.y - point.scores - point.intercept)
        value = np.median(residuals[free]) if free.any() else problem.epsilon
        name, given, found = "ε", problem.epsilon, {"epsilon": value}
        if not math.isclose(size.max(), problem.C, rel_tol=1e-6):
            found["C"] = size.max()
    found = {key: float(number) for key, number in found.items()}
    if math.isclose(value, given, rel_tol=_SAME_C) or (name == "ν" and not 0 < value <= 1):
        return
    other = Problem(
        problem.X,
        problem.y,
        found.get("C", problem.C),
        kernel=problem.kernel,
        task=problem.task,
        sample_weight=problem.sample_weight,
        epsilon=found.get("epsilon", problem.epsilon),
        nu=found.get("nu", problem.nu),
    )
    left = min(_NEAR_OPTIMAL, _EXPLAINED * evidence.certificate.relative_gap)
    if measure(other, point.solution).meet(left):
        also = f", and C = {found['C']:.8g}" if "C" in found else ""
        detail = f"{name} = {value:.4g} fits, not {given:g}{also}"
        yield Finding(f"this is the optimum for another {name}", detail, found)


def _other_problems(evidence: _Evidence) -> Iterator[Finding]:
    point, problem = evidence.point, evidence.point.problem
    within = min(_NEAR_OPTIMAL, _EXPLAINED * evidence.gap)
    forms = [(FREE, False)]
    if problem.task != "one-class":
        forms += [(evidence.bias, False), (ABSENT, False)]
        forms += [(bias, True) for bias, _ in forms]

    def matched(neighbour: Neighbour) -> Match | None:
        match = point.match(neighbour, within)
        # At a tiny C every small ω has a tiny gap, so the gap must pin ω down as well.
        return match if match and match.gap <= 0.01 * point.norm_sq else None

    for bias, squared in forms[1:]:
        if matched(neighbour := Neighbour(problem.C, bias, squared)):
            yield _other_form(neighbour, point)
    if problem.task != "one-class":
        for C, fault, cause in _usual_mistakes_in_c(problem):
            if not math.isclose(C, problem.C) and matched(Neighbour(C)):
                yield Finding(fault, f"C = {C:.8g} fits, not {problem.C:g}; {cause}", {"C": C})
        for bias, squared in forms:
            match = matched(neighbour := Neighbour(None, bias, squared))
            if match and not math.isclose(match.C, problem.C, rel_tol=_SAME_C):
                yield _other_c(match, neighbour, point)


def _usual_mistakes_in_c(problem: Problem) -> Iterator[tuple[float, str, str]]:
    C, n = problem.C, problem.n_samples
    yield C / n, "this is the optimum for C/n", "the objective sums the losses, not averages them"
    yield 1.0, "this is the optimum for C = 1", "C seems to be ignored"
    yield C * n, "this is the optimum for n·C", "with a mean loss, ½‖ω‖² takes the factor 1/nC"
    yield 1 / C, "this is the optimum for 1/C", "C multiplies the losses, and λ = 1/C the penalty"


def _other_form(neighbour: Neighbour, point: Point) -> Finding:
    names, remedies = [], []
    if neighbour.squared:
        names.append("the squared hinge")
        remedies.append("the loss is the slack ξ itself, not ξ²")
    if neighbour.bias == ABSENT:
        names.append("an SVM with no intercept")
        broken = point.solution.alpha is not None
        remedies.append("α breaks Σαy = 0, which fitting γ demands" if broken else "fit γ too")
    elif neighbour.bias != FREE:
        names.append("a penalised intercept")
        remedies.append("γ is no part of ‖ω‖², so it cannot be the weight of a constant feature")
    return Finding(f"this is the optimum for {' and '.join(names)}", "; ".join(remedies))


def _other_c(match: Match, neighbour: Neighbour, point: Point) -> Finding:
    C = float(f"{match.C:.{10 if match.exact else 2}g}")
    fits = f"C {'=' if match.exact else '≈'} {C:.10g} fits, not {point.problem.C:g}"
    if neighbour == Neighbour(None):
        return Finding("this is the optimum for another C", fits, {"C": C})
    finding = _other_form(neighbour, point)
    return replace(finding, detail=f"{finding.detail}; also, {fits}", parameters={"C": C})


def _faults_of_alpha(evidence: _Evidence) -> Iterator[Finding]:
    problem, alpha = evidence.point.problem, evidence.point.solution.alpha
    residuals, noticeable = evidence.certificate.residuals, math.sqrt(evidence.tol)
    assert alpha is not None
    outside, unbalanced = residuals.box or 0.0, residuals.equality or 0.0
    # A small infeasibility is the cause only if the gap is small too.
    infeasible = max(outside, unbalanced) > min(noticeable / 2, evidence.certificate.relative_gap)
    if infeasible and problem.task == "classification" and (alpha * problem.y >= 0).all():
        yield Finding("α carries the labels' signs", "return α ≥ 0, not α·y")
    if infeasible:
        equality, total = {
            "classification": ("Σαy = 0", alpha @ problem.y),
            "regression": ("Σα = 0", alpha.sum()),
            "one-class": ("Σα = νn", alpha.sum()),
        }[problem.task]
        box = "[−C, C]" if problem.task == "regression" else "[0, C]"
        extent = f"it runs from {alpha.min():.4g} to {alpha.max():.4g}, and C is {problem.C:g}"
        if unbalanced >= outside / 2:
            also = f"; it also leaves {box}" if outside > unbalanced / 10 else ""
            detail = f"the sum is {total:.4g}; every update has to preserve it{also}"
            yield Finding(f"α breaks {equality}", detail)
        yield Finding(f"α leaves {box}", extent)
    # An unfinished primal method has this fault too, so it is named only beside a good ω or α.
    mismatch, dual_gap = residuals.stationarity or 0.0, evidence.certificate.relative_gap
    if mismatch > noticeable and _one_side_is_optimal(evidence, _EXPLAINED * dual_gap):
        yield Finding(
            "ω is not Σαyx",
            f"they differ by {mismatch:.2g} of their size; check α's scale and its row order",
        )


def _one_side_is_optimal(evidence: _Evidence, within: float) -> bool:
    problem, alpha = evidence.point.problem, evidence.point.solution.alpha
    assert alpha is not None
    within = min(within, evidence.tol)
    if evidence.gap <= within:
        return True
    return measure(problem, recover(problem, alpha_per_term(problem, alpha))).gap <= within


def _wrong_intercept(evidence: _Evidence) -> Iterator[Finding]:
    point = evidence.point
    best = intercept_interval(point.hinges, point.scores).middle
    if evidence.excess(best) <= min(evidence.tol, _EXPLAINED * evidence.gap):
        yield Finding(
            "ω is optimal, but the intercept is not",
            f"it is {point.intercept:.6g} and {best:.6g} fits; only rows with 0 < α < C lie on the "
            "margin, and if there are none the other rows leave γ an interval",
        )


def _wrong_scale(evidence: _Evidence) -> Iterator[Finding]:
    point = evidence.point
    margin = smallest_margin(point.hinges, point.scores, point.intercept)
    if margin > 0 and evidence.gap <= evidence.tol < abs(1 - margin):
        yield Finding(
            "ω and γ have the wrong scale",
            f"the smallest y·f(x) is {margin:.6g}; divide them by it, so that it is 1",
        )
