"""A plug-in that declares every field of INFO, and imports a neighbour."""

from neighbour import optimum

from svmbench import SolverInfo

INFO = SolverInfo(
    description="interior-point, by another name",
    formulation="primal-dual",
    tasks=("classification", "regression", "one-class"),
    kernels=("linear", "gaussian", "polynomial"),
    hard_margin=True,
    sample_weight=True,
    tol=1e-5,
    library=False,
    note="borrowed",
)


def solve(problem, settings):
    return optimum(problem, settings)
