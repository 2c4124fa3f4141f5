"""Findings in words: who wins where, who agrees, and who claimed too much."""

import math
from collections import Counter
from collections.abc import Iterator

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.results import (
    Arena,
    Instance,
    Results,
    gap_of,
    grouped,
    in_order,
    is_unearned,
)
from svmbench._report.standings import leaders
from svmbench._report.tables.answers import heldout_errors


def scope(results: Results) -> str:
    if not results.records:
        return "There are no records."
    sizes = [instance.n for instance in results.instances]
    cells = [
        r for instance in results.instances for r in instance.tuned if r.status != "unsupported"
    ]
    certified = sum(record.status == "certified" for record in cells)
    raced = sum(any(r.is_contested for r in each.races.values()) for each in results.problems)
    alone = len(results.problems) - raced
    return (
        f"{text.counted(len(results.solvers), 'solver')} on "
        f"{text.counted(len(results.problems), 'problem')} of {_span(sizes)} rows"
        f"{f', {alone:,} of them with one solver alone' if raced and alone else ''}. "
        f"Of {text.counted(len(cells), 'attempt')} to reach a target gap, {certified:,} "
        f"{'was' if certified == 1 else 'were'} certified by the duality gap."
    )


def findings(results: Results) -> list[str]:
    return [*(_who_wins(results, arena) for arena in results.main_arenas), *_claims(results)]


def inseparable(results: Results) -> Iterator[str]:
    instances = [instance for instance in results.problems if instance.is_infeasible]
    if instances:
        where = instances[0].label + (
            f" and {len(instances) - 1} more" if len(instances) > 1 else ""
        )
        provers = in_order(r.solver for c in instances for r in c.tuned if r.status == "infeasible")
        yield (
            f"The classes cannot be separated in {where}, as {text.joined(provers)} proved; "
            "use a finite C."
        )


def _who_wins(results: Results, arena: Arena) -> str:
    opening = (
        f"On {arena.races[0].instance.label}" if len(arena.races) == 1 else f"On {arena.problems}"
    ) + f", at a gap of {text.target(arena.tol)},"
    won = [(record.solver, race.instance) for race in arena.races for record in leaders(race)]
    if not won:
        return f"{opening} no solver was certified."
    if len({solver for race in arena.races for solver in race.cells}) == 1:
        share = f" on {len(won)} of {len(arena.races)}" if len(arena.races) > 1 else ""
        return f"{opening} only {won[0][0]} ran, and it was certified{share}."
    if len(arena.races) == 1:
        names = text.joined(results.described(solver) for solver, _ in won)
        return f"{opening} {names} {'tie for' if len(won) > 1 else 'is'} fastest."
    by_wins = sorted(grouped(won, lambda win: win[0]).items(), key=lambda item: -len(item[1]))
    parts = [
        f"{results.described(solver)} {'on' if place else 'is fastest on'} {len(wins)}"
        f"{'' if place else f' of {len(arena.races)}'} {_shapes([won for _, won in wins])}"
        for place, (solver, wins) in enumerate(by_wins)
    ]
    solved = sum(bool(race.winner) for race in arena.races)
    if unsolved := len(arena.races) - solved:
        parts.append(f"no solver was certified on {unsolved}")
    return f"{opening} {'; '.join(parts)}.{' A tie counts for each.' if len(won) > solved else ''}"


def agreement(results: Results) -> Iterator[str]:
    pairs = {
        instance: found for instance in results.problems if (found := _primal_dual_pairs(instance))
    }
    if not pairs:
        return
    tol = min(found[0][0].tol for found in pairs.values())
    tightest = [found for found in pairs.values() if found[0][0].tol == tol]
    flat = [pair for found in tightest for pair in found]
    apart = max(_objectives_apart(primal, dual) for primal, dual in flat)
    # Two answers certified to tol can differ by no more, unless the records are wrong.
    verdict = "agree" if apart <= tol * (1 + tol) + 1e-12 else "DISAGREE"
    sentence = (
        f"Primal and dual {verdict}: on the {text.counted(len(tightest), 'problem')} where both "
        f"certified {text.target(tol)}, their objectives differ by {_at_most(apart)}"
    )
    measured = [(a, b) for a, b in flat if a.distances.get(b.solver) is not None]
    caveat = ""
    if measured:
        primal, dual = max(measured, key=lambda pair: pair[0].distances[pair[1].solver])
        sentence += f" and their ω by {_at_most(primal.distances[dual.solver])}"
        if noted := next((record for record in (primal, dual) if record.solver_note), None):
            caveat = f" The furthest ω involves {noted.solver}; see the report's notes."
    yield f"{sentence}, in relative terms.{caveat}"


def _primal_dual_pairs(instance: Instance) -> list[tuple[Record, Record]]:
    """At the tightest target that both formulations certified."""
    for race in reversed(instance.races.values()):
        sides = grouped(race.finishers, lambda record: record.formulation)
        if pairs := [(p, d) for p in sides.get("primal", []) for d in sides.get("dual", [])]:
            return pairs
    return []


def _objectives_apart(first: Record, second: Record) -> float:
    a, b = first.objective or 0.0, second.objective or 0.0
    return abs(a - b) / (first.gap_scale or second.gap_scale or max(abs(a), abs(b)) or 1.0)


def heldout(results: Results) -> Iterator[str]:
    """How far the solver and the gap move the held-out error from the most accurate answer's."""
    for is_regression in (False, True):
        moves: dict[float, list[float]] = {}
        n_problems = 0
        for instance in results.problems:
            errors, best = heldout_errors(instance), instance.optimum
            if not (errors and best) or (instance.family.task == "regression") != is_regression:
                continue
            n_problems += 1
            own = (best.heldout_rmse if is_regression else best.heldout_error) or 0.0
            for (_, tol), error in errors.items():
                unit = (own or 1.0) if is_regression else 1.0
                moves.setdefault(tol, []).append(100 * abs(error - own) / unit)
        what, unit_name = ("RMSE", "%") if is_regression else ("error", " points")
        parts = []
        for tol, found in sorted(moves.items(), reverse=True):
            size = f"at most {max(found):.2g}{unit_name}" if max(found) else "nothing"
            parts.append(f"{size} at {text.target(tol)}")
        where, what = f"On {text.counted(n_problems, 'problem')},", f"the held-out {what}"
        if any(map(any, moves.values())):
            yield f"{where} the solver and the gap change {what} by {text.joined(parts)}."
        elif moves:
            yield f"{where} neither the solver nor the gap changes {what}."


def _claims(results: Results) -> Iterator[str]:
    tuned = [record for instance in results.instances for record in instance.tuned]
    shipped = [record for instance in results.instances for record in instance.shipped]
    clauses = [
        f"{when}: {listed}."
        for when, records in (("At their defaults", shipped), ("Asked for the gap", tuned))
        if (listed := _unearned(records))
    ]
    if clauses:
        yield f"Some said “solved” and missed the target. {' '.join(clauses)}"
    elif any(record.claim == "solved" for record in results.records):
        yield "Every claim of “solved” was earned."


def _unearned(records: list[Record]) -> str:
    claims = [record for record in records if record.claim == "solved"]
    made = Counter(record.solver for record in claims)
    false = grouped(filter(is_unearned, claims), lambda r: r.solver)
    parts = []
    for solver in in_order(false):
        worst = max(map(gap_of, false[solver]))
        extent = f"worst gap {text.bound(worst)}" if worst < math.inf else "some with no valid gap"
        share = f"{len(false[solver])} of {text.counted(made[solver], 'claim')}"
        parts.append(f"{solver} in {share} ({extent})")
    return text.joined(parts) if parts else ""


def _at_most(size: float) -> str:
    return f"at most {text.bound(size).removeprefix('<')}"


def _shapes(instances: list[Instance]) -> str:
    rows, features = [each.n for each in instances], [each.d for each in instances]
    return f"(n = {_span(rows)}, d = {_span(features)})"


def _span(values: list[int]) -> str:
    low, high = min(values), max(values)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
