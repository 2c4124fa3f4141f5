"""The accuracy gate: fixed cases with known optima, and a floor for each solver on each."""

from svmbench._check.entry import check_solver
from svmbench._check.gate import TIME_LIMIT, Outcome, run_gate
from svmbench._check.wording import describe, failures

__all__ = ["TIME_LIMIT", "Outcome", "check_solver", "describe", "failures", "run_gate"]
