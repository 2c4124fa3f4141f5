"""What all solvers share: the problem, the solution, and the arithmetic of the duality gap."""

from svmbench.solvers.interface.arrays import Floats, Indices, Matrix
from svmbench.solvers.interface.bounds import Bounds, measure
from svmbench.solvers.interface.centring import on_centred_features
from svmbench.solvers.interface.clock import Deadline
from svmbench.solvers.interface.errors import InputError, UnsupportedError
from svmbench.solvers.interface.hinges import Hinges
from svmbench.solvers.interface.kernels import Gaussian, Kernel, Linear, Polynomial
from svmbench.solvers.interface.problem import TASKS, Problem, Task, hinges_of
from svmbench.solvers.interface.recovery import recover
from svmbench.solvers.interface.settings import Settings, stopping_gap
from svmbench.solvers.interface.solution import Claim, Solution
from svmbench.solvers.interface.solver import KERNELS, Solver, SolverInfo

__all__ = [
    "KERNELS",
    "TASKS",
    "Bounds",
    "Claim",
    "Deadline",
    "Floats",
    "Gaussian",
    "Hinges",
    "Indices",
    "InputError",
    "Kernel",
    "Linear",
    "Matrix",
    "Polynomial",
    "Problem",
    "Settings",
    "Solution",
    "Solver",
    "SolverInfo",
    "Task",
    "UnsupportedError",
    "hinges_of",
    "measure",
    "on_centred_features",
    "recover",
    "stopping_gap",
]
