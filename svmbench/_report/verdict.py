"""The few sentences that open a report."""

import statistics
from collections.abc import Iterator

from svmbench._report import findings, primal_or_dual, text
from svmbench._report.recommendation import is_one_data_set, recommendation
from svmbench._report.results import Arena, Results, grouped
from svmbench._report.standings import Rank, is_near, standings
from svmbench._report.tables.speedups import Duel, all_duels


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
    first, *level = (standing for standing in table if _is_level(table[0], standing))
    leaders = text.joined(standing.solver for standing in (first, *level))
    place = "tie for first" if level else "comes first"
    sentence = f"{opening} {leaders} {place}, certifying {first.certified}."
    return " ".join([sentence, *_against_rivals(results, arena)])


def _is_level(first: Rank, other: Rank) -> bool:
    return other.certified == first.certified and is_near(first.mean_seconds, other.mean_seconds)


def _against_rivals(results: Results, arena: Arena) -> Iterator[str]:
    """The default, and each of the user's own solvers, against the rival that presses it most."""
    instances = {race.instance for race in arena.races}
    duels = [
        duel
        for _, alike in all_duels(results)
        for duel in alike
        if duel.instance in instances and duel.ours.tol == arena.tol and duel.ratio
        if duel.ours.threads == duel.baseline.threads
    ]
    for solver, own in grouped(duels, lambda duel: duel.ours.solver).items():
        if solver == results.default or results.is_users_own(solver):
            rivals = grouped(own, lambda duel: duel.baseline.solver)
            rival = min(rivals, key=lambda name: statistics.geometric_mean(_ratios(rivals[name])))
            ratios = _ratios(rivals[rival])
            name = f"{solver}, the default," if solver == results.default else solver
            role = "the baseline" if results.has_baseline else "its strongest rival"
            yield (
                f"{name} is {text.ratio(statistics.geometric_mean(ratios))} as fast as {rival}, "
                f"{role}, over the {len(ratios)} that both certified, and "
                f"{text.ratio(min(ratios))} at worst."
            )


def _ratios(duels: list[Duel]) -> list[float]:
    return [duel.ratio for duel in duels if duel.ratio]
