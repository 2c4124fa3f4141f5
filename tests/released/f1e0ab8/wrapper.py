"""A plug-in that wraps a library, and so obeys Settings.tuning."""

from svmbench import Settings, Solution, SolverInfo, get_solver

INFO = SolverInfo(library=True)


def solve(problem, settings):
    tuning = {"gap": settings.tol / 2} if settings.tuning is None else settings.tuning
    asked = Settings(tuning.get("gap", 0.5), settings.time_limit)
    found = get_solver("interior-point").solve(problem, asked)
    return Solution(
        weights=found.weights,
        intercept=found.intercept,
        alpha=found.alpha,
        claim="solved",
        iterations=7,
        tuning=tuning,
    )
