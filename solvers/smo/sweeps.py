"""The compiled loops of linear SMO. They keep ω = Σβx, so a pair update reads two rows."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from svmbench._numerics.jit import compiled, inlined
from svmbench._numerics.rows import Rows, entry, prefetch, prefetch_row, span
from svmbench._problem import Floats, Indices

# One record per term, because a visit in random order then costs one cache miss, not six.
TERM = np.dtype(
    [(name, np.float64) for name in ("beta", "low", "high", "label", "norm_sq", "previous")]
)
Terms: TypeAlias = np.ndarray
Term: TypeAlias = Any  # one such record

_LOOKAHEAD = 6
REACH = 1.5  # a term at rest further from γ than this many times the noise is shrunk away
_RATE = 0.02  # of the running means, which so remember about 50 updates


class Pace(NamedTuple):
    """What one run of sweeps hands to the next."""

    intercept: float  # the running mean residual of the terms that moved, an estimate of γ
    noise: float  # their running mean distance from γ, which goes to 0 at the optimum
    streak: int  # sweeps since the momentum last restarted
    n_updates: int
    n_visits: int


@compiled
def run_sweeps(
    rows: Rows, terms: Terms, active: Indices, weights: Floats, pace: Pace, budget: int, seed: int
) -> Pace:
    """Sweep the active terms in random order until `budget` visits are spent."""
    intercept, noise, streak, n_updates, n_visits = pace
    partner, state = np.zeros(len(weights)), np.uint64(seed)
    norm_sq, last_visit = _norm_sq(weights), n_visits + budget
    while n_visits < last_visit and len(active) > 1:
        _coast(rows, terms, active, weights, streak / (streak + 4))
        state = _shuffle(active, state)
        done = _sweep(rows, terms, active, weights, partner, intercept, noise)

        # Nesterov's momentum grows for as long as the dual objective does.
        gain, norm_sq = 0.5 * norm_sq, _norm_sq(weights)
        for i in active:
            gain += terms[i].label * (terms[i].beta - terms[i].previous)
        streak = streak + 1 if gain >= 0.5 * norm_sq else 0

        n_updates += done.n_updates
        n_visits += len(active) + 8 + len(weights) // 200
        active = active[: done.n_active]
        if done.n_updates == 0:
            break
        intercept, noise = done.intercept, done.noise
    return Pace(intercept, noise, streak, n_updates, n_visits)


class Sweep(NamedTuple):
    n_active: int
    n_updates: int
    intercept: float
    noise: float


@compiled
def _sweep(
    rows: Rows,
    terms: Terms,
    active: Indices,
    weights: Floats,
    partner: Floats,
    intercept: float,
    noise: float,
) -> Sweep:
    """Update each active term i jointly with a partner j, the last term that was left free.

    A free partner can move either way, so every violator finds a step. Terms resting on a bound
    far from γ are shrunk away: the rest move to the front of `active`.

    While j is the partner, `partner` holds xⱼ densely and j's steps wait in `owed`, so that the
    true ω is weights + owed·xⱼ. One pass over xᵢ then gives both xᵢᵀω and xᵢᵀxⱼ.
    """
    j, owed, residual_j = -1, 0.0, 0.0
    n_kept, n_updates = 0, 0
    for position in range(len(active)):
        upcoming = active[min(position + _LOOKAHEAD, len(active) - 1)]
        prefetch(terms, upcoming)
        prefetch_row(rows, upcoming)

        i = active[position]
        term, other = terms[i], terms[j]
        score, cross = 0.0, 0.0
        for at in span(rows, i):
            column, value = entry(rows, i, at)
            score += value * weights[column]
            cross += value * partner[column]
        residual = term.label - score - owed * cross

        excess, reach = residual - intercept, REACH * noise
        if (term.beta == term.high and excess > reach) or (
            term.beta == term.low and excess < -reach
        ):
            continue
        active[position], active[n_kept] = active[n_kept], i
        n_kept += 1

        step = 0.0
        if j >= 0:
            curvature = term.norm_sq + other.norm_sq - 2 * cross
            step = (residual - residual_j) / max(curvature, 1e-300)  # flat: run to a bound
            step = min(step, term.high - term.beta, other.beta - other.low)
            step = max(step, term.low - term.beta, other.beta - other.high)
        if step != 0:
            term.beta, other.beta = _moved(term, step), _moved(other, -step)
            n_updates += 1
            intercept += _RATE * excess
            noise += _RATE * (abs(excess) - noise)
            residual -= step * (term.norm_sq - cross)
            residual_j -= step * (cross - other.norm_sq)
            owed -= step

        # A partner on a bound serves one direction only, so it gives way to a worse violator.
        if j < 0 or _appeal(term, residual - intercept) >= _appeal(other, residual_j - intercept):
            if j >= 0:
                _release(rows, j, owed, weights, partner)
            for at in span(rows, i):
                column, value = entry(rows, i, at)
                partner[column] = value
            j, owed, residual_j = i, step, residual
        elif step != 0:
            _add(rows, i, step, weights)
    if j >= 0:
        _release(rows, j, owed, weights, partner)
    return Sweep(n_kept, n_updates, intercept, noise)


@compiled
def _coast(rows: Rows, terms: Terms, active: Indices, weights: Floats, momentum: float) -> None:
    """Carry every term on along its last move, within its bounds and keeping Σβ."""
    steps = np.empty(len(active))
    rising, falling = 0.0, 0.0
    for position in range(len(active)):
        term = terms[active[position]]
        step = momentum * (term.beta - term.previous)
        step = min(max(step, term.low - term.beta), term.high - term.beta)
        steps[position] = step
        rising, falling = rising + max(step, 0.0), falling + max(-step, 0.0)
        term.previous = term.beta
    matched = min(rising, falling)
    if matched == 0:
        return
    for position in range(len(active)):
        step = steps[position]
        if step != 0:
            step *= matched / (rising if step > 0 else falling)
            term = terms[active[position]]
            term.beta = _moved(term, step)
            _add(rows, active[position], step, weights)


@compiled
def _shuffle(items: Indices, state: np.uint64) -> np.uint64:
    for last in range(len(items) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        pick = (state >> np.uint64(32)) * np.uint64(last + 1) >> np.uint64(32)
        items[last], items[pick] = items[pick], items[last]
    return state


@compiled
def _norm_sq(weights: Floats) -> float:
    total = 0.0
    for weight in weights:
        total += weight * weight
    return total


@inlined
def _appeal(term: Term, excess: float) -> float:
    """A term's worth as a partner: unbeatable if it is free, and otherwise its violation."""
    if term.beta == term.low:
        return excess
    return -excess if term.beta == term.high else np.inf


@inlined
def _moved(term: Term, step: float) -> float:
    """β + step, landing exactly on a bound that the step was cut to."""
    if step >= term.high - term.beta:
        return float(term.high)
    return float(term.low if step <= term.low - term.beta else term.beta + step)


@inlined
def _add(rows: Rows, i: int, scale: float, weights: Floats) -> None:
    for at in span(rows, i):
        column, value = entry(rows, i, at)
        weights[column] += scale * value


@inlined
def _release(rows: Rows, j: int, owed: float, weights: Floats, partner: Floats) -> None:
    for at in span(rows, j):
        column, value = entry(rows, j, at)
        weights[column] += owed * value
        partner[column] = 0.0
