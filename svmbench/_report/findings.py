"""The sentences that open a report: who wins where, who agrees, and who claimed too much."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.results import (
    Arena,
    Instance,
    Race,
    Results,
    certified_time,
    gap_of,
    grouped,
    in_order,
    is_unearned,
    main_target,
)


def scope(results: Results) -> str:
    if not results.records:
        return "There are no records."
    sizes = [instance.n for instance in results.instances]
    cells = [
        r for instance in results.instances for r in instance.tuned if r.status != "unsupported"
    ]
    certified = sum(record.status == "certified" for record in cells)
    return (
        f"{text.counted(len(results.solvers), 'solver')} on "
        f"{text.counted(len(results.problems), 'problem')} of {_span(sizes)} rows. "
        f"Of {text.counted(len(cells), 'attempt')} to reach a target gap, {certified:,} "
        f"{'was' if certified == 1 else 'were'} certified by the duality gap."
    )


def findings(results: Results) -> list[str]:
    pools = grouped(results.arenas, lambda arena: (arena.kernel, arena.setup)).values()
    arenas = []
    for pool in pools:
        tol = main_target(race for arena in pool for race in arena.races)
        arenas += [arena for arena in pool if arena.tol == tol]
    arenas = [arena for arena in arenas if len(arena.races) > 1] or arenas  # trends come first
    return [
        *(_who_wins(results, arena) for arena in arenas),
        *(sentence for arena in arenas for sentence in _primal_or_dual(arena)),
        *_agreement(results),
        *inseparable(results),
        *_claims(results),
    ]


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
    won = [(race.winner.solver, race.instance) for race in arena.races if race.winner]
    if not won:
        return f"{opening} no solver was certified."
    if len({solver for race in arena.races for solver in race.cells}) == 1:
        share = f" on {len(won)} of {len(arena.races)}" if len(arena.races) > 1 else ""
        return f"{opening} only {won[0][0]} ran, and it was certified{share}."
    if len(arena.races) == 1:
        return f"{opening} {results.described(won[0][0])} is fastest."
    by_wins = sorted(grouped(won, lambda win: win[0]).items(), key=lambda item: -len(item[1]))
    parts = [
        f"{results.described(solver)} {'on' if place else 'is fastest on'} {len(wins)}"
        f"{'' if place else f' of {len(arena.races)}'} {_shapes([won for _, won in wins])}"
        for place, (solver, wins) in enumerate(by_wins)
    ]
    if unsolved := len(arena.races) - len(won):
        parts.append(f"no solver was certified on {unsolved}")
    return f"{opening} {'; '.join(parts)}."


def _primal_or_dual(arena: Arena) -> Iterator[str]:
    """The best primal against the best dual solver, and then the two general-purpose QPs."""
    by_formulation = _duels(arena.races, lambda _: True)
    if not by_formulation:
        return
    sentence = (
        f"Primal or dual, on {arena.problems} at {text.target(arena.tol)}: "
        f"{_score(by_formulation, 'the best primal solver', 'the best dual solver')}"
    )
    general = _duels(arena.races, lambda record: record.role == "general")
    if general and any(len(race.cells) > 2 for race in arena.races):
        sentence += f". Given to a general QP solver, {_score(general, 'the primal', 'the dual')}"
    yield sentence + "."


def _duels(races: Sequence[Race], enters: Callable[[Record], bool]) -> list[tuple[Instance, bool]]:
    """Each instance that both sides entered and either certified, and whether the dual side won."""
    duels = []
    for race in races:
        sides = grouped(filter(enters, race.cells.values()), lambda record: record.formulation)
        if "primal" in sides and "dual" in sides:
            times = [min(map(certified_time, sides[side])) for side in ("primal", "dual")]
            if min(times) < math.inf:
                duels.append((race.instance, times[1] < times[0]))
    return duels


def _score(duels: list[tuple[Instance, bool]], primal: str, dual: str) -> str:
    dual_leads = 2 * sum(dual_won for _, dual_won in duels) >= len(duels)
    leader, other = (dual, primal) if dual_leads else (primal, dual)
    if len(duels) == 1:
        return f"{leader} beats {other}"
    wins = [dual_won == dual_leads for _, dual_won in duels]
    wide = [won for won, (instance, _) in zip(wins, duels, strict=True) if instance.d >= instance.n]
    score = f"{leader} beats {other} on {sum(wins)} of {len(duels)}"
    if 1 < len(wide) < len(duels) and not all(wins):
        score += f" ({sum(wide)} of the {len(wide)} with at least as many features as rows)"
    return score


def _agreement(results: Results) -> Iterator[str]:
    pairs = {
        instance: found for instance in results.problems if (found := _primal_dual_pairs(instance))
    }
    if not pairs:
        if results.records:
            yield "No problem has a primal and a dual answer certified at one target, to compare."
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
    distances = [a.distances[b.solver] for a, b in flat if a.distances.get(b.solver) is not None]
    if distances:
        sentence += f" and their ω by {_at_most(max(distances))}"
    yield sentence + ", in relative terms."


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
