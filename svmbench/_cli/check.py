"""`svmbench check`: the accuracy gate, for the built-in solvers or for your own."""

from typing import Annotated

import typer

from svmbench._cli.terminal import printable, spinner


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
) -> None:
    """Test solvers on cases with known optima, and say what is wrong."""
    from svmbench._check import TIME_LIMIT, describe, failures, run_gate
    from svmbench._harness import Worker
    from svmbench._problem import Settings
    from svmbench._registry import shown_name, solver_names

    limit = Settings(time_limit=TIME_LIMIT if time_limit is None else time_limit).time_limit
    failed = False
    with Worker() as worker:
        # All are loaded before any is run, so that a misspelt name is refused at once.
        gates = {name: run_gate(worker, name, limit) for name in solver or solver_names()}
        for name, gate in gates.items():
            with spinner(f"checking {name}"):
                outcomes = list(gate)
            text = describe(shown_name(name), outcomes, every_case=bool(solver))
            print(printable(text), flush=True)
            failed |= bool(failures(outcomes))
    raise typer.Exit(int(failed))
