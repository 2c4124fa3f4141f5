"""`svmbench check`: the accuracy gate, for the built-in solvers or for your own."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated

import typer

from svmbench._cli.terminal import printable, spinner

if TYPE_CHECKING:
    from svmbench._harness import Worker


def check(
    solver: Annotated[
        list[str] | None,
        typer.Option(
            "--solver",
            metavar="NAME",
            help="A solver's name or a .py file (repeatable). Default: every built-in solver.",
        ),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option("--time-limit", metavar="S", help="Seconds for each case. Default: 20."),
    ] = None,
    case: Annotated[
        list[str] | None,
        typer.Option("--case", metavar="NAME", help="Run only this case (repeatable)."),
    ] = None,
) -> None:
    """Test solvers on cases with known optima, and say what is wrong."""
    from svmbench._check import TIME_LIMIT, describe, failures, run_gate
    from svmbench._harness import Worker
    from svmbench._problem import Settings
    from svmbench._registry import shown_name

    limit = Settings(time_limit=TIME_LIMIT if time_limit is None else time_limit).time_limit
    failed = False
    with Worker() as worker:
        # All are loaded before any is run, so that a misspelt name is refused at once.
        names = solver or _declaring(worker, case or ())
        gates = {name: run_gate(worker, name, limit, case or ()) for name in names}
        for name, gate in gates.items():
            with spinner(f"checking {name}"):
                outcomes = list(gate)
            text = describe(shown_name(name), outcomes, every_case=bool(solver or case))
            print(printable(text), flush=True)
            failed |= bool(failures(outcomes))
    raise typer.Exit(int(failed))


def _declaring(worker: "Worker", cases: Collection[str]) -> list[str]:
    """The built-in solvers that take these cases. If none does, all, so that the gate says why."""
    from svmbench._check import cases_of
    from svmbench._registry import solver_names

    own = {name: {case.name for case in cases_of(worker, name)} for name in solver_names()}
    return [name for name in own if own[name].issuperset(cases)] or list(own)
