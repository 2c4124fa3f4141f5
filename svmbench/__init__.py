"""Primal and dual SVM solvers, compared at accuracies certified by the duality gap.

The names in `__all__` are the public interface. Every submodule is private.

PYTEST_DONT_REWRITE, or pytest warns of its plug-in whenever this package was imported first.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmbench._check import check_solver
    from svmbench._diagnosis import certify
    from svmbench._harness import compare
    from svmbench._judge import Certificate
    from svmbench._models.estimators import SVC, SVR, OneClassSVM, load_model
    from svmbench._models.search.estimator import SVMSearchCV
    from svmbench._problem import (
        Gaussian,
        InputError,
        Polynomial,
        Problem,
        Settings,
        Solution,
        Solver,
        SolverInfo,
        UnsupportedError,
    )
    from svmbench._recipe import load_dataset
    from svmbench._registry import get_solver
    from svmbench._report import plot

__all__ = [
    "SVC",
    "SVR",
    "Certificate",
    "Gaussian",
    "InputError",
    "OneClassSVM",
    "Polynomial",
    "Problem",
    "SVMSearchCV",
    "Settings",
    "Solution",
    "Solver",
    "SolverInfo",
    "UnsupportedError",
    "certify",
    "check_solver",
    "compare",
    "get_solver",
    "load_dataset",
    "load_model",
    "plot",
]

# Names load on first use, so that the command line starts without NumPy.
_HOMES = {
    "SVC": "_models.estimators",
    "SVR": "_models.estimators",
    "OneClassSVM": "_models.estimators",
    "SVMSearchCV": "_models.search.estimator",
    "Certificate": "_judge",
    "certify": "_diagnosis",
    "check_solver": "_check",
    "compare": "_harness",
    "get_solver": "_registry",
    "load_model": "_models.estimators",
    "load_dataset": "_recipe",
    "plot": "_report",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'svmbench' has no attribute {name!r}")
    return getattr(import_module(f"svmbench.{_HOMES.get(name, '_problem')}"), name)


def __dir__() -> list[str]:
    return __all__
