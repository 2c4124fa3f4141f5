"""The few sentences that open a report."""

import statistics
from collections.abc import Iterator

from svmbench._report import findings, primal_or_dual, text
from svmbench._report.recommendation import is_one_data_set, recommendation
from svmbench._report.results import Arena, Results, grouped
from svmbench._report.standings import front_runners, standings
from svmbench._report.tables.speedups import all_duels


def verdict(results: Results) -> list[str]:
    if is_one_data_set(results):
        opening = recommendation(results)
    else:
        opening = [_standing(results, arena) for arena in results.main_arenas]
        opening += findings.inseparable(results)
    return [
        *opening,
        *primal_or_dual.sentences(results),
        *findings.agreement(results),
        *findings.heldout(results),
    ]


def _standing(results: Results, arena: Arena) -> str:
    count = len(arena.races)
    where = arena.races[0].instance.label if count == 1 else f"{count} {arena.problems}"
    opening, table = f"On {where}, at a gap of {text.target(arena.tol)},", standings(arena)
    if not table[0].certified:
        return f"{opening} no solver was certified."
    first, *level = front_runners(table)
    leaders = text.joined(standing.solver for standing in (first, *level))
    place = "tie for first" if level else "comes first"
    sentence = f"{opening} {leaders} {place}, certifying {first.certified}."
    return " ".join([sentence, *_against_rivals(results, arena)])


def _against_rivals(results: Results, arena: Arena) -> Iterator[str]:
    """The default, and each of the user's own solvers, against the rival that presses it most."""
    instances = {race.instance for race in arena.races}
    duels = [
        duel
        for _, alike in all_duels(results)
        for duel in alike
        if duel.instance in instances and duel.ours.tol == arena.tol
        if duel.ours.threads == duel.baseline.threads
    ]
    for solver, own in grouped(duels, lambda duel: duel.ours.solver).items():
        is_default = solver == results.default
        if not (is_default or results.is_users_own(solver)):
            continue
        name = f"{solver}, the default," if is_default else solver
        ratios = {
            rival: [duel.ratio for duel in alike if duel.ratio]
            for rival, alike in grouped(own, lambda duel: duel.baseline.solver).items()
        }
        if means := {rival: statistics.geometric_mean(r) for rival, r in ratios.items() if r}:
            rival = min(means, key=means.__getitem__)
            role = "the strongest library" if is_default else "its strongest rival"
            yield (
                f"{name} is {text.ratio(means[rival])} as fast as {rival}, "
                f"{'the baseline' if results.has_baseline else role}, over the "
                f"{len(ratios[rival])} that both certified, and "
                f"{text.ratio(min(ratios[rival]))} at worst."
            )
        if lost := {d.instance for d in own if d.baseline.status == "certified" and not d.ratio}:
            yield f"{solver} missed {len(lost)} that a rival certified."
