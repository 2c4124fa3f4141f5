"""A job: the cells of one problem, which run on one machine, one at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from svmbench._harness.machine import hardware, versions
from svmbench._harness.recording import Result, problem_record, result_of, with_heldout_error
from svmbench._harness.study import Cell
from svmbench._harness.timing import time_solver
from svmbench._harness.worker import Worker
from svmbench._problem import SolverInfo
from svmbench._recipe import Prepared
from svmbench._records import Record


@dataclass(frozen=True, eq=False)
class Job:
    problem_id: str
    prepared: Prepared
    cells: Mapping[str, Cell]  # by cell id; only those with no record yet
    infos: Mapping[str, SolverInfo]
    earlier: Sequence[Record]  # of this problem, and of its smaller sizes


def run_job(job: Job, worker: Worker) -> Iterator[Result]:
    shared, earlier = problem_record(job.prepared, job.problem_id), list(job.earlier)
    for cell_id, cell in job.cells.items():
        info, settings = job.infos[cell.solver], cell.settings
        record = replace(
            shared,
            cell_id=cell_id,
            solver=cell.solver_name,
            formulation=info.formulation,
            role=info.role,
            solver_note=info.note,
            tol=settings.tol,
            as_shipped=cell.as_shipped,
            time_limit=settings.time_limit,
            threads=settings.threads,
            hardware=hardware(),
            versions=versions(info.packages),
        )
        if easier := next((other for other in earlier if rules_out(other, record)), None):
            result = Result(_not_tried(record, easier))
        else:
            result = _measure(job, cell, record, worker)
        earlier.append(result.record)
        yield result


def _measure(job: Job, cell: Cell, record: Record, worker: Worker) -> Result:
    problem = job.prepared.problem
    timing = time_solver(
        worker,
        problem,
        cell.solver,
        replace(cell.settings, tuning={} if cell.as_shipped else None),
        is_library=job.infos[cell.solver].library,
        repeats=cell.repeats,
        warm_start=cell.warm_start,
        trace=cell.trace,
    )
    result = result_of(record, problem, timing)
    if result.answer is None or timing.attempt.solution is None:
        return result
    record = with_heldout_error(result.record, job.prepared, timing.attempt.solution)
    return replace(result, record=record)


def rules_out(done: Record, waiting: Record) -> bool:
    """Whether `done` timed out on a task no harder than `waiting`, with no less time."""
    return (
        done.status == "time_limit"
        and done.tried
        and (done.solver, done.threads) == (waiting.solver, waiting.threads)
        and done.as_shipped == waiting.as_shipped
        and done.tol >= waiting.tol
        and (done.time_limit or 0.0) >= (waiting.time_limit or 0.0)
    )


def _not_tried(record: Record, easier: Record) -> Record:
    where = f"{easier.n_samples:,} rows"
    if easier.problem_id == record.problem_id:
        where = f"the looser target {easier.tol:g}"
    reason = f"not tried, since it timed out at {where}; raise the time limit"
    return replace(record, status="time_limit", tried=False, reason=reason)
