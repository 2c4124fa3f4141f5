"""Which solver to use: the fastest to each accuracy, who failed, and why."""

import math
import textwrap
from collections.abc import Iterator

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.findings import inseparable
from svmbench._report.results import (
    Arena,
    Instance,
    Race,
    Results,
    certified_time,
    gap_of,
    grouped,
    has_failed,
    most_accurate,
)
from svmbench._report.standings import Rank, front_runners, leaders, standings


def recommendation(results: Results) -> list[str]:
    return [*_fastest(results), *inseparable(results)]


def failures(results: Results) -> list[str]:
    return list(_failures(results))


def is_one_data_set(results: Results) -> bool:
    """Whether the problems differ in nothing but their size."""
    instances = [instance for instance in results.instances if not instance.is_infeasible]
    kinds = {(instance.family, instance.setup, instance.d) for instance in instances}
    return len(kinds) == 1 and len({instance.n for instance in instances}) == len(instances)


def _fastest(results: Results) -> Iterator[str]:
    if not is_one_data_set(results):
        yield from map(_over_many, results.arenas)
        return
    instances = [instance for instance in results.instances if not instance.is_infeasible]
    # Subsamples of one data set: the largest is the one that its owner has to solve.
    largest = max(instances, key=lambda instance: instance.n)
    where = f" at {largest.n:,} rows" if len(instances) > 1 else ""
    for tol, race in largest.races.items():
        yield f"To a gap of {text.target(tol)}{where}: {_in_one(race)}."


def _in_one(race: Race) -> str:
    if race.winner is None:
        closest = most_accurate(race.cells.values())
        if gap_of(closest) == math.inf:
            return "no solver got there"
        return f"no solver got there; {closest.solver} came closest, {text.bound(gap_of(closest))}"
    first, *others = race.finishers
    advice = f"use {first.solver} ({text.duration(certified_time(first))})"
    if not others:
        return advice + (", the only one to get there" if len(race.cells) > 1 else "")
    if level := leaders(race)[1:]:
        named = (f"{each.solver} ({text.duration(certified_time(each))})" for each in level)
        return f"{' or '.join([advice, *named])}, a tie"
    second = others[0]
    time = text.duration(certified_time(second))
    factor = text.ratio(certified_time(second) / certified_time(first))
    return f"{advice}; next is {second.solver} ({time}), which takes {factor} as long"


def _over_many(arena: Arena) -> str:
    if len(arena.races) == 1:
        race = arena.races[0]
        return f"For {race.instance.label}, to a gap of {text.target(race.tol)}: {_in_one(race)}."
    table = standings(arena)
    best, quickest = table[0], max(table, key=lambda standing: standing.wins)
    if not best.certified:
        return f"{arena.label}: no solver got there."
    level = front_runners(table)
    advice = f"{arena.label}: use {' or '.join(_record_of(s, len(table) > 1) for s in level)}"
    if len(level) > 1:
        advice += ", a tie"
    if quickest not in level:
        advice += f"; {_record_of(quickest, True)} wins more often"
    return advice + "."


def _record_of(standing: Rank, has_rivals: bool) -> str:
    wins = f", fastest on {standing.wins}" if has_rivals else ""
    return (
        f"{standing.solver} (certified on {standing.certified} of {standing.entered}{wins}, "
        f"mean time {text.duration(standing.mean_seconds)})"
    )


def _failures(results: Results) -> Iterator[str]:
    cells = grouped(
        ((c, r) for c in results.instances for r in c.tuned), lambda pair: pair[1].solver
    )
    for solver in results.solvers:
        own = cells.get(solver, [])
        entered = [record for _, record in own if record.status != "unsupported"]
        if failed := [record for record in entered if has_failed(record)]:
            if len(results.instances) == 1:
                missed = text.joined(text.target(record.tol) for record in failed)
            else:
                missed = f"{len(failed)} of {text.counted(len(entered), 'target')}"
            yield f"{solver} missed {missed}: {_causes(failed)}."
        if declined := [
            (instance, record) for instance, record in own if record.status == "unsupported"
        ]:
            yield _declined(solver, declined, len(results.problems))


def _causes(failed: list[Record]) -> str:
    kinds = grouped(failed, lambda record: record.status if record.tried else "skipped")
    clauses = []
    for kind, records in kinds.items():
        count = f" ({len(records)})" if len(kinds) > 1 else ""
        clauses.append(_cause(kind, records) + count)
    note = failed[0].solver_note if "inaccurate" in kinds else ""
    return "; ".join(clauses) + (f". Note: {note.rstrip('.')}" if note else "")


def _cause(kind: str, records: list[Record]) -> str:
    if kind == "skipped":
        return "not tried after a time-out"
    if kind == "time_limit":
        limit = max(record.time_limit or 0.0 for record in records)
        return f"ran out of time at {limit:g} s" if limit else "ran out of time"
    # An error, or an answer that failed for something other than the size of its gap.
    if kind == "error" or not all(r.tol < gap_of(r) < math.inf for r in records):
        odd = next(r for r in records if kind == "error" or not r.tol < gap_of(r) < math.inf)
        return _brief(odd.reason) or "failed"
    low, high = (text.bound(pick(map(gap_of, records))) for pick in (min, max))
    gaps = f"a gap of {low}" if low == high else f"gaps of {low} to {high}"
    verbs = {"solved": "said “solved”", "iteration_limit": "used up its iterations"}
    claims = {verbs.get(record.claim or "", "stopped") for record in records}
    return f"{claims.pop() if len(claims) == 1 else 'stopped'} at {gaps}"


def _declined(solver: str, cells: list[tuple[Instance, Record]], n_problems: int) -> str:
    count = len({instance.problem_id for instance, _ in cells})
    what = "the problem" if n_problems == 1 else text.counted(count, "problem")
    reasons = list(dict.fromkeys(_brief(record.reason) for _, record in cells))
    example = ", for example" if len(reasons) > 1 else ""
    reason = reasons[0].removeprefix(f"{solver} ").partition("; ")[0]  # the rest names another
    return f"{solver} declined {what}{example}: {reason or 'unsupported'}."


def _brief(reason: str) -> str:
    return textwrap.shorten(reason, 240, placeholder=" …").rstrip(".")
