"""Tables of the answers themselves: how they agree, how sparse they are, how they predict."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from svmbench._judge.certificate import MARGIN_THRESHOLD, SETTLES_SUPPORT
from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.results import Instance, Results, grouped, in_order
from svmbench._report.tables import cells


def agreement(results: Results) -> Table:
    rows = [
        Row(
            instance.label,
            [
                *(TableCell(r.solver), TableCell(r.reference_solver or ""), cells.gap(r)),
                *map(cells.small, (r.weight_distance, r.weight_angle, r.intercept_distance)),
                cells.number(r.prediction_agreement, text.percent),
            ],
        )
        for instance in results.problems
        for r in instance.answers
        if r.weight_distance is not None and len(instance.answers) > 1
    ]
    return Table(
        title="Agreement on ω and γ",
        caption=(
            "Each solver's most accurate answer against the reference, which is the answer with "
            "the smallest gap. The distance of ω is relative, in feature space, and its angle is "
            "in degrees. That of γ is to the reference's interval of optimal intercepts."
        ),
        group_header="problem",
        headers=[
            *("solver", "reference", "gap", "ω distance"),
            *("ω angle", "γ distance", "same class"),
        ],
        rows=rows,
        text_columns=2,
    )


def agreement_matrix(results: Results) -> Table:
    distances: dict[tuple[float, frozenset[str]], list[float]] = defaultdict(list)
    for race in (race for instance in results.problems for race in instance.races.values()):
        certified = {record.solver for record in race.finishers}
        for record in race.finishers:
            for other in certified - {record.solver}:
                if (distance := record.distances.get(other)) is not None:
                    distances[race.tol, frozenset((record.solver, other))].append(distance)
    solvers = in_order(solver for _, pair in distances for solver in pair)
    rows = []
    for tol in results.tols:
        for solver in solvers:
            pairs = (distances.get((tol, frozenset((solver, other))), []) for other in solvers)
            worst = [cells.small(max(found, default=None)) for found in pairs]
            if any(cell.text for cell in worst):
                rows.append(Row(f"gap {text.target(tol)}", [TableCell(solver), *worst]))
    return Table(
        title="Agreement between solvers",
        caption=(
            "The largest relative distance between two solvers' ω, over the problems on which "
            "both certified the target. A gap of g bounds it only by a multiple of √g."
        ),
        group_header="target",
        headers=["solver", *solvers],
        rows=rows,
    )


def sparsity(results: Results) -> Table:
    rows = []
    for instance in results.problems:
        for r in instance.answers:
            counts = (r.n_outside, r.n_on, r.n_inside, r.n_misclassified, r.n_nonzero)
            row = [TableCell(r.solver), cells.gap(r), *map(cells.count, counts)]
            row += [cells.support(r), cells.count(r.n_free)]
            rows.append(Row(instance.label, row))
    thresholds = sorted({r.support_threshold for r in results.records if r.support_threshold})
    above = " or ".join(map(text.target, thresholds)) or "a small share"
    return Table(
        title="Sparsity",
        caption=(
            f"Rows outside, on (within {text.target(MARGIN_THRESHOLD)}) and inside the margin of "
            "each solver's most accurate answer. Then its α: the non-zeros as returned, the "
            f"support vectors (above {above} of the largest α, and not outweighed by a distance "
            "outside the margin), and those of them that are free (below C). A gap above "
            f"{text.target(SETTLES_SUPPORT)} does not settle these counts. The optimal α need not "
            "be unique, so exact solvers can differ here."
        ),
        group_header="problem",
        headers=[
            *("solver", "gap", "outside", "on", "inside"),
            *("misclassified", "α ≠ 0", "support", "free"),
        ],
        rows=rows,
    )


def heldout(results: Results) -> Table:
    """Whether the solver and the gap matter to what the model predicts."""
    rows = []
    for instance in results.problems:
        errors = heldout_errors(instance)
        show = cells.rmse if instance.family.task == "regression" else _percent
        for solver in dict.fromkeys(solver for solver, _ in errors):
            row = (show(errors.get((solver, tol))) for tol in results.tols)
            rows.append(Row(instance.label, [TableCell(solver), *row]))
    return Table(
        title="Held-out error by solver and gap",
        caption="The share of held-out rows misclassified, or the RMSE, of each certified answer.",
        group_header="problem",
        headers=["solver", *(f"gap {text.target(tol)}" for tol in results.tols)],
        rows=rows,
    )


def heldout_errors(instance: Instance) -> dict[tuple[str, float], float]:
    """By solver and target, where there are several certified answers to compare."""
    errors = {
        (r.solver, r.tol): error
        for r in instance.tuned
        for error in (r.heldout_error, r.heldout_rmse)
        if r.status == "certified" and error is not None
    }
    return errors if len(errors) > 1 else {}


def _percent(share: float | None) -> TableCell:
    return cells.number(share, text.percent)


def landmarks(results: Results) -> Table:
    """The course's landmark SVM beside the kernel SVM, over σ and C."""
    measured = [
        instance
        for instance in results.problems
        if instance.family.sigma
        and (best := instance.optimum)
        and (best.heldout_error is not None or best.heldout_rmse is not None)
    ]
    rows = []
    for (name, n), instances in grouped(measured, lambda c: (_data_name(c), c.n)).items():
        settings = grouped(
            instances, lambda instance: (instance.family.sigma or 0.0, instance.family.C)
        )
        for (sigma, C), alike in sorted(settings.items()):
            row = [TableCell(f"{sigma:.3g}", sigma), TableCell(f"{C:g}".replace("inf", "∞"), C)]
            for is_landmarks in (False, True):
                side = [c for c in alike if (c.family.features == "landmarks") == is_landmarks]
                row += _errors([instance.optimum for instance in side if instance.optimum])
            rows.append(Row(f"{name}, {n:,} rows", row))
    has_both = len({instance.family.features == "landmarks" for instance in measured}) > 1
    contrast = (
        "Two different problems on the same Gaussian similarities: the kernel SVM penalises "
        "θ′Kθ and the landmark SVM θ′θ. "
    )
    return Table(
        title="Kernel against landmarks" if has_both else "Held-out error over C and σ",
        caption=(
            f"{contrast if has_both else ''}The error on the training rows and on "
            "held-out rows, and the number of support vectors; over seeds, the mean. For "
            "regression the held-out error is the RMSE."
        ),
        group_header="data",
        headers=[
            *("σ", "C", "kernel train", "kernel held-out", "kernel support"),
            *("landmarks train", "landmarks held-out", "landmarks support"),
        ],
        rows=rows,
        text_columns=0,
    )


def _data_name(instance: Instance) -> str:
    plain = replace(instance.family, kernel="linear", features=None, C=1.0)
    return ", ".join([plain.dataset, *plain.details()])


def _errors(seeds: list[Record]) -> list[TableCell]:
    wrong = (r.n_misclassified / r.n_samples for r in seeds if r.n_misclassified is not None)
    error = cells.number(_mean(record.heldout_error for record in seeds), text.percent)
    rmse = _mean(record.heldout_rmse for record in seeds)
    return [
        cells.number(_mean(wrong), text.percent),
        error if rmse is None else cells.rmse(rmse),
        cells.count(_mean(record.n_support for record in seeds)),
    ]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None
