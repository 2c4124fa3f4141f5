"""Sequential minimal optimisation, on the dual:

    max Σ αᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ)    s.t. 0 ≤ αᵢ ≤ C, Σ αᵢyᵢ = 0

The equality means that no α can move alone, but two can, and along such a pair the objective
is a parabola with a maximum in closed form. SMO repeats that step until the duality gap closes.
Source: Platt, "Sequential minimal optimization: a fast algorithm for training support vector
machines" (1998).

To read on, start with dual.py. Then, for the linear kernel, linear.py drives sweeps.py; for
the others, kernel.py drives decomposition.py, which drives pairs.py.
"""

from svmbench._duality import on_centred_features
from svmbench._problem import KERNELS, TASKS, Problem, Settings, Solution, SolverInfo
from svmbench.solvers.smo.kernel import solve_kernel
from svmbench.solvers.smo.linear import solve_linear

INFO = SolverInfo(
    description="our sequential minimal optimisation, in Numba",
    formulation="dual",
    tasks=TASKS,
    kernels=KERNELS,
    hard_margin=True,
    sample_weight=True,
    tol=1e-6,
)


@on_centred_features
def solve(problem: Problem, settings: Settings) -> Solution:
    return solve_linear(problem, settings) if problem.is_linear else solve_kernel(problem, settings)
