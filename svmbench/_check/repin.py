"""Regenerate the pinned optima and floors: `python -m svmbench._check.repin [SOLVER ...]`.

With no names it pins the optima and every installed solver's floors; with names, only their floors.
"""

import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

from svmbench._check.cases import Case, all_cases, exact_answers
from svmbench._check.gate import Runner, run_case, run_in
from svmbench._check.pins import (
    FLOORS_FILE,
    OPTIMA_FILE,
    Floors,
    Optimum,
    committed_floors,
    pinned_optima,
)
from svmbench._harness import Worker
from svmbench.solvers._registry import get_solver, solver_names
from svmbench.solvers.interface import InputError, Settings

_PIN_GAP = 1e-11  # far under the tightest floor
_WITNESS_GAP = 1e-6
_REFERENCE, _WITNESS = "interior-point", "primal-qp"

_LADDER = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
_HEADROOM = 3.0  # another processor rounds differently, so a floor is never the last gap reached
_PROBE_SECONDS = 0.5  # a fortieth of what the gate allows, so that a slow machine passes too

# Our exact solvers are held to their targets whatever they reach today, but for these cases.
_HELD_TO_TARGET = {"interior-point": (), "smo": ("unscaled_column", "large_C_overlap")}


def certified_optimum(worker: Worker, case: Case) -> Optimum | None:
    """The reference's bounds, provided that a solver of another kind agrees with them."""
    reference = worker.attempt(case.problem, _REFERENCE, Settings(_PIN_GAP))
    witness = worker.attempt(case.problem, _WITNESS, Settings(_WITNESS_GAP))
    if reference.status == witness.status == "infeasible":
        return None
    if not reference.status == witness.status == "certified":
        raise InputError(f"{case.name} cannot be pinned: {reference.reason or witness.reason}")
    assert reference.certificate and witness.certificate
    lower, upper = sorted((reference.certificate.lower_bound, reference.certificate.objective))
    if abs(witness.certificate.objective - upper) > 2 * _WITNESS_GAP * abs(upper):
        raise InputError(f"{case.name} cannot be pinned: {_REFERENCE} and {_WITNESS} disagree")
    return Optimum(lower, upper)


def measured_floor(run: Runner, case: Case, promised: float) -> float | None:
    """The tightest gap, from the promised one up, that is certified with room to spare."""
    floor = None
    for gap in sorted({promised, *(rung for rung in _LADDER if rung > promised)}, reverse=True):
        asked = (Settings(tol, _PROBE_SECONDS) for tol in (gap, gap / _HEADROOM))
        if not all(run_case(run, case, settings).result == "passed" for settings in asked):
            break
        floor = gap
    return floor


def floors_of(worker: Worker, solver: str) -> Floors:
    info = get_solver(solver).info
    cases = [case for case in all_cases() if case.is_declared_by(info)]
    if solver in _HELD_TO_TARGET:
        return {c.name: None if c.name in _HELD_TO_TARGET[solver] else info.tol for c in cases}
    return {c.name: measured_floor(partial(run_in, worker, solver), c, info.tol) for c in cases}


def main(solvers: list[str]) -> None:
    with Worker() as worker:
        if not solvers:
            inexact = (case for case in all_cases() if case.name not in exact_answers())
            optima = {case.name: certified_optimum(worker, case) for case in inexact}
            _write(OPTIMA_FILE, {name: pin and asdict(pin) for name, pin in optima.items()})
            pinned_optima.cache_clear()
        floors = committed_floors()
        for solver in [get_solver(name).name for name in solvers or solver_names()]:
            old, floors[solver] = floors.get(solver, {}), floors_of(worker, solver)
            for case, floor in floors[solver].items():
                if case in old and old[case] != floor:
                    print(f"{solver} on {case}: the floor moves from {old[case]} to {floor}")
            _write(FLOORS_FILE, dict(sorted(floors.items())))


def _write(path: Path, values: object) -> None:
    path.write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except InputError as error:
        sys.exit(f"error: {error}")
