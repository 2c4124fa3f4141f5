"""Decomposition: solve a thousand terms at a time, and shrink away those at rest.

Updating all residuals after each pair would read the kernel a row at a time. Solving a whole
working set first lets one matrix product update them (Joachims, "Making large-scale SVM
learning practical", 1999; Wen, Shi, Li, He and Chen, "ThunderSVM", 2018).
"""

from dataclasses import dataclass

import numpy as np

from svmbench._duality.signed_dual import Dual, is_rounding_error
from svmbench._duality.stopping import StoppingRule
from svmbench._numerics.kernel_cache import RowCache
from svmbench._numerics.kernel_rows import KernelRows
from svmbench._problem import Floats, Indices
from svmbench.solvers.smo.pairs import update_pairs
from svmbench.solvers.smo.working_set import SIZE, choose_working_set

_REDUCTION = 0.1  # solving a working set more exactly is wasted while the others are wrong
_MAX_UPDATES = 20 * SIZE


@dataclass(eq=False)
class Decomposition:
    dual: Dual
    kernel: KernelRows
    cache_buffer: Floats
    stopping: StoppingRule
    rng: np.random.Generator
    objective: float  # the dual's, kept up to date
    target: float  # the relative gap to stop at
    no_slack: bool = True  # no α has reached C yet

    def optimise(self, terms: Indices, residual: Floats) -> bool:
        """Optimise over `terms`, keeping their residuals current. True if the target was met."""
        part, working = self.dual.subset(terms), terms[:0]
        cache = RowCache(self.kernel, terms, self.cache_buffer)
        # Bringing shrunk terms back is dear and adds to the gap, so leave room for them.
        target = self.target if len(terms) == len(self.dual.beta) else self.target / 2
        while not self._interrupted():
            intercept = part.intercept(residual)
            violations = part.violations(residual, intercept)
            worst = float(violations.max())
            if self._gap(part, residual, intercept, worst) <= target:
                return True
            if is_rounding_error(worst, residual):
                break

            # A term further from γ than the worst violation is unlikely to move again.
            active = violations > -worst
            if len(working) and len(terms) > SIZE and 2 * np.count_nonzero(active) < len(terms):
                if not self._optimise_shrunk(terms, residual, active):
                    break
                part, working = self.dual.subset(terms), terms[:0]
                cache = RowCache(self.kernel, terms, self.cache_buffer)
                continue

            excess = residual - intercept
            working = choose_working_set(part, excess, violations, working, self.rng)
            step = self._solve(terms[working], excess[working])
            moved, step = working[step != 0], step[step != 0]
            if not len(moved):
                break
            part.beta[moved] = self.dual.beta[terms[moved]]
            # A term that lands on a bound seldom moves again, so its row is not worth keeping.
            change = cache.combine(moved, step, worth_keeping=part.subset(moved).free)
            self.objective += float(step @ (residual[moved] - change[moved] / 2))
            residual -= change
            self.stopping.watch(lambda: np.abs(self.dual.beta))
        return False

    def _optimise_shrunk(self, terms: Indices, residual: Floats, active: np.ndarray) -> bool:
        """Optimise the active terms alone, then bring the others' residuals up to date."""
        before, active_residual = self.dual.beta[terms], residual[active]
        met = self.optimise(terms[active], active_residual)
        step = self.dual.beta[terms] - before
        change = self.kernel.expand(terms, step, terms[~active], self.stopping.deadline)
        if change is None:  # out of time: let them drift with the others, to keep γ sensible
            change = np.median(residual[active] - active_residual)
        residual[~active] -= change
        residual[active] = active_residual
        return met

    def _solve(self, terms: Indices, excess: Floats) -> Floats:
        """Run SMO on one working set, and return the step in its β."""
        part, block = self.dual.subset(terms), self.kernel.block(terms)
        reduction = _REDUCTION if len(terms) < len(self.dual.beta) else _REDUCTION**2
        self.stopping.iterations += update_pairs(
            block,
            excess.astype(block.dtype),
            part.beta,
            part.low,
            part.high,
            reduction,
            _MAX_UPDATES,
        )
        step = part.beta - self.dual.beta[terms]
        self.dual.beta[terms] = part.beta
        return step

    def _gap(self, part: Dual, residual: Floats, intercept: float, worst: float) -> float:
        gap = part.gap(residual, intercept)
        if self.no_slack and 0 < worst < 0.5 and self.stopping.problem.task == "classification":
            # Scaling (ω, γ) up would remove every violation at this price, whatever C is.
            gap = min(gap, 2 * worst * float(np.abs(part.beta).sum()))
        return self.stopping.gap_between(self.objective + gap, self.objective)

    def _interrupted(self) -> bool:
        """Whether the time is up, β should first be scaled up, or it proves infeasibility."""
        if self.stopping.deadline.passed:
            return True
        self.no_slack = self.no_slack and self.dual.largest_share < 1
        if not (self.no_slack or self.stopping.problem.is_hard_margin):
            return False
        beta = self.dual.beta
        norm_sq = 2 * (float(self.dual.label @ beta) - self.objective)
        return self.dual.best_multiple(norm_sq) > 1 or self.stopping.proves_infeasible(
            abs(beta), norm_sq
        )
