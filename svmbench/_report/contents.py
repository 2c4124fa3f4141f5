"""What goes into a report, in what order, and under which file names."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from svmbench._report import text
from svmbench._report.document import Document, Gallery, Row, Section, Table
from svmbench._report.figures import support, timing, winners
from svmbench._report.findings import findings, scope
from svmbench._report.recommendation import failures, recommendation
from svmbench._report.results import Results, grouped
from svmbench._report.tables import accuracy, answers, speed, speedups

CONTENTS: dict[str, Callable[[Results], Table | Gallery]] = {
    "map": winners.primal_dual_map,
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
    "landmarks": answers.landmarks,
}
_TERMS = (
    "The gap is (objective − lower bound) / |objective|, recomputed from the solver's answer. An "
    "answer is certified when its gap meets the target.",
    "A problem is named by its data, its n rows × d features, and whatever differs from linear "
    "classification at C = 1.",
)


def compose(results: Results) -> Document:
    sections = []
    for name, make in CONTENTS.items():
        content = make(results)
        if isinstance(content, Table) and content.rows:
            sections.append(Section(name, without_blank_columns(content)))
        elif isinstance(content, Gallery) and content.charts:
            sections.append(Section(name, content))
    return Document(
        scope=scope(results),
        findings=findings(results),
        recommendation=recommendation(results),
        failures=failures(results),
        sections=sections,
        notes=[*_TERMS, *_solver_notes(results), *_conditions(results)],
    )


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
