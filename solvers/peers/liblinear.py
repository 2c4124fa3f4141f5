"""LIBLINEAR, through scikit-learn: coordinate descent on the dual of a nearby problem.

It appends a constant feature B to every row and drops the constraint Σ αᵢyᵢ = 0, so it solves

    min ½‖ω‖² + ½(γ/B)² + C Σ max(0, 1 − yᵢ(ωᵀxᵢ + γ))

A larger B comes nearer to the true problem and converges more slowly. It returns no α.

Fan, Chang, Hsieh, Wang and Lin, "LIBLINEAR: a library for large linear classification", 2008.
"""

from typing import Any

from sklearn.svm import LinearSVC, LinearSVR

from svmbench._problem import Problem, Settings, Solution, SolverInfo
from svmbench.solvers.peers._penalised import solve_penalised
from svmbench.solvers.peers._scikit import fit
from svmbench.solvers.peers._search import Options

INFO = SolverInfo(
    description="LIBLINEAR, through scikit-learn",
    formulation="dual",
    tasks=("classification", "regression"),
    sample_weight=True,
    tol=1e-3,
    library=True,
    role="peer",
    packages=("scikit-learn",),
    note="penalises the intercept; graded on the true problem, against the reference's bound",
)


def solve(problem: Problem, settings: Settings) -> Solution:
    # Its tolerance bounds the projected gradient, which is in units of the margin.
    return solve_penalised(problem, settings, _fit, first_tol=lambda _: 1.0)


def _fit(problem: Problem, settings: Settings, options: Options, offset: float) -> Solution:
    parameters: dict[str, Any] = {"C": problem.C, "dual": True, "random_state": settings.seed}
    parameters |= {name: options[name] for name in ("tol", "intercept_scaling") if name in options}
    if "max_iter" in options:
        parameters["max_iter"] = int(options["max_iter"])
    if problem.task == "classification":
        estimator = LinearSVC(loss="hinge", **parameters)
    else:
        estimator = LinearSVR(loss="epsilon_insensitive", epsilon=problem.epsilon, **parameters)
    fit(estimator, problem, problem.y - offset)
    return Solution(
        weights=estimator.coef_,
        intercept=estimator.intercept_[0] + offset,
        claim="iteration_limit" if estimator.n_iter_ >= estimator.max_iter else "solved",
        iterations=int(estimator.n_iter_),
    )
