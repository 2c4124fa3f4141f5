"""What goes into a report, in what order, and under which file names."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

from svmbench._report import primal_or_dual, text
from svmbench._report.document import Document, Gallery, Row, Section, Table
from svmbench._report.figures import convergence, ranking, support, timing, winners
from svmbench._report.findings import findings, scope
from svmbench._report.recommendation import failures, recommendation
from svmbench._report.results import Results, grouped
from svmbench._report.tables import accuracy, answers, front, speed, speedups
from svmbench._report.verdict import verdict

Contents: TypeAlias = dict[str, Callable[[Results], Table | Gallery]]

_BY_SIZE: Contents = {
    "front-objective": front.objective,
    "front-agreement": front.agreement,
    "front-sparsity": front.sparsity,
    "front-runtime": front.runtime,
}
FRONT: Contents = {
    "ranking": ranking.ranking,
    "front-answers": front.all_four,
    **_BY_SIZE,
    "primal-or-dual": primal_or_dual.table,
    "map": winners.primal_dual_map,
    "convergence": convergence.convergence,
}
DETAILS: Contents = {
    "summary": speed.summary,
    "time-by-size": timing.time_by_size,
    "gap-by-time": timing.gap_by_time,
    "profile": timing.profiles,
    "speedup-summary": speedups.speedup_summary,
    "speedups": speedups.speedups,
    "fastest": speed.fastest,
    "overview": speed.overview,
    "runtime-by-size": speed.runtime_by_size,
    "runtime": speed.runtime,
    "optima": accuracy.optima,
    "accuracy": accuracy.accuracy,
    "defaults": accuracy.defaults,
    "as-shipped": accuracy.as_shipped,
    "agreement-matrix": answers.agreement_matrix,
    "agreement": answers.agreement,
    "support-by-size": support.support_by_size,
    "support-by-cost": support.support_by_cost,
    "sparsity": answers.sparsity,
    "held-out": answers.heldout,
    "landmarks": answers.landmarks,
}
_FEW_COMPARISONS = 12
_TERMS = (
    "ω is the weights, γ the intercept, and α the dual variables.",
    "The gap is (objective − lower bound) / |objective|, recomputed from the solver's answer. An "
    "answer is certified when its gap meets the target.",
    "A problem is named by its data, its n rows × d features, and whatever differs from linear "
    "classification at C = 1.",
)


def front_of(results: Results) -> Contents:
    left_out = _BY_SIZE.keys() if front.is_one_problem(results) else {"front-answers"}
    chosen = {name: make for name, make in FRONT.items() if name not in left_out}
    # A study with a baseline, or one of a few duels, was run for its speed-ups.
    if results.has_baseline or len(speedups.speedup_summary(results).rows) <= _FEW_COMPARISONS:
        return {"ranking": FRONT["ranking"], "speedup-summary": speedups.speedup_summary} | chosen
    return chosen


def compose(results: Results) -> Document:
    on_front = front_of(results)
    folded = {name: make for name, make in DETAILS.items() if name not in on_front}
    return Document(
        scope=scope(results),
        verdict=verdict(results),
        front=list(_filled(on_front, results)),
        findings=findings(results),
        recommendation=recommendation(results),
        failures=failures(results),
        details=list(_filled(folded, results)),
        notes=[*_TERMS, *_solver_notes(results), *_conditions(results)],
    )


def _filled(contents: Contents, results: Results) -> Iterator[Section]:
    for name, make in contents.items():
        content = make(results)
        if isinstance(content, Table) and content.rows:
            yield Section(name, without_blank_columns(content))
        elif isinstance(content, Gallery) and content.charts:
            yield Section(name, content)


def without_blank_columns(table: Table) -> Table:
    filled = [i for i in range(len(table.headers)) if any(r.cells[i].text for r in table.rows)]
    return replace(
        table,
        headers=[table.headers[i] for i in filled],
        rows=[Row(row.group, [row.cells[i] for i in filled]) for row in table.rows],
        text_columns=sum(i < table.text_columns for i in filled),
    )


def _solver_notes(results: Results) -> list[str]:
    noted = ((r.solver, r.solver_note) for r in results.records if r.solver_note)
    return [f"{solver}: {note.rstrip('.')}." for solver, note in dict.fromkeys(noted)]


def _conditions(results: Results) -> Iterator[str]:
    by_machine = grouped(results.records, lambda record: record.hardware)
    for number, machine in enumerate(results.machines, start=1):
        records = by_machine[machine]
        name = f"Machine {number}" if len(results.machines) > 1 else "Machine"
        threads = sorted({record.threads for record in records})
        limits = sorted({record.time_limit for record in records if record.time_limit})
        note = f"{name}: {machine or 'not recorded'}. Threads: {text.joined(map(str, threads))}."
        yield note + (f" Time limit: {text.joined(f'{s:g} s' for s in limits)}." if limits else "")
        if versions := sorted({pair for record in records for pair in record.versions.items()}):
            yield f"Versions: {', '.join(' '.join(pair) for pair in versions)}."
    if len({instance.setup for instance in results.instances}) > 1:
        yield "Times are never pooled over machines or numbers of threads."
