"""The records, arranged by problem. Times meet only inside one Instance or one Arena."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeVar

from svmbench._records import Record, from_line, to_line
from svmbench._registry import DEFAULT_SOLVER, declared
from svmbench._report import text

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_ROLES = ("ours", "general", "peer")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def in_order(solvers: Iterable[str]) -> list[str]:
    """The default, our other solvers, the libraries, and then users' own."""

    def place(solver: str) -> tuple[int, bool, str]:
        spelt = declared(_base_name(solver))
        rank = _ROLES.index(spelt.get("role", "ours")) if spelt else len(_ROLES)
        return rank, solver != DEFAULT_SOLVER, solver

    return sorted(set(solvers), key=place)


def _base_name(solver: str) -> str:
    """Without its options or its warm start."""
    return re.split(r"[\[ ]", solver)[0]


def certified_time(record: Record | None) -> float:
    """Seconds to a certified answer. Any other outcome takes for ever, so it never ranks."""
    if record is None or record.status != "certified" or record.seconds is None:
        return math.inf
    return max(record.seconds, 1e-9)


def has_failed(record: Record) -> bool:
    """Declining a problem is no failure, nor is proving that it has no answer."""
    return record.status in ("inaccurate", "time_limit", "error")


def is_unearned(record: Record) -> bool:
    return record.claim == "solved" and record.status in ("inaccurate", "error")


def gap_of(record: Record) -> float:
    return math.inf if record.relative_gap is None else record.relative_gap


def most_accurate(records: Iterable[Record]) -> Record:
    return min(records, key=lambda record: (gap_of(record), record.tol))


@dataclass(frozen=True)
class Setup:
    """What must be equal for two times to be comparable."""

    hardware: str
    threads: int
    label: str  # empty if the report has only one


@dataclass(frozen=True)
class Family:
    """A problem apart from its size and its seed."""

    dataset: str
    task: str
    kernel: str
    features: str | None
    kernel_gamma: float | None
    degree: int | None
    coef0: float | None
    C: float
    epsilon: float | None
    nu: float | None
    class_weight: str | None
    scale: str | None

    @staticmethod
    def of(record: Record) -> "Family":
        return Family(**{f.name: getattr(record, f.name) for f in fields(Family)})

    @property
    def sigma(self) -> float | None:
        has_width = self.kernel == "gaussian" or self.features == "landmarks"
        return math.sqrt(0.5 / self.kernel_gamma) if has_width and self.kernel_gamma else None

    def sort_key(self) -> tuple[Any, ...]:
        values = (getattr(self, f.name) for f in fields(self))
        return (self.kernel != "linear", *((v is not None, v) for v in values))

    def details(self) -> list[str]:
        """Whatever is not the default: linear classification at C = 1."""
        kernels = {"gaussian": "Gaussian", "precomputed": "precomputed kernel"}
        form = [self.features or "", kernels.get(self.kernel, "")]
        if self.kernel == "polynomial":
            form.append(f"polynomial ({self.kernel_gamma or 1:.3g}·xz+{self.coef0 or 0:g})")
            form[-1] += f"^{self.degree}"
        if self.sigma:
            form.append(f"σ={self.sigma:.3g}")
        parts = [
            " ".join(filter(None, form)),
            f"regression ε={self.epsilon or 0:g}" if self.task == "regression" else "",
            f"one-class ν={self.nu or 0:g}" if self.task == "one-class" else "",
            "" if self.C == 1 else "hard margin" if math.isinf(self.C) else f"C={self.C:g}",
            f"class weights {self.class_weight}" if self.class_weight else "",
            f"scale {self.scale}" if self.scale else "",
        ]
        return [part for part in parts if part]


@dataclass(frozen=True, eq=False)
class Race:
    """The solvers that took on one instance at one target gap."""

    instance: "Instance"
    tol: float
    cells: dict[str, Record]

    @cached_property
    def finishers(self) -> list[Record]:
        """Those that certified the target, fastest first."""
        timed = (r for r in self.cells.values() if certified_time(r) < math.inf)
        return sorted(timed, key=certified_time)

    @property
    def is_contested(self) -> bool:
        """Whether several solvers were asked, even if all but one declined."""
        return sum(record.tol == self.tol for record in self.instance.tuned) > 1

    @property
    def winner(self) -> Record | None:
        return self.finishers[0] if self.finishers else None


@dataclass(frozen=True, eq=False)
class Instance:
    """One problem on one setup."""

    label: str
    problem_id: str
    family: Family
    n: int
    d: int
    seed: int
    setup: Setup
    tuned: list[Record]  # in the order of the solvers, and then from the loosest target
    shipped: list[Record]

    @cached_property
    def races(self) -> dict[float, Race]:
        entered = (record for record in self.tuned if record.status != "unsupported")
        by_tol = sorted(grouped(entered, lambda record: record.tol).items(), reverse=True)
        return {tol: Race(self, tol, {r.solver: r for r in cells}) for tol, cells in by_tol}

    @cached_property
    def answers(self) -> list[Record]:
        """Each solver's most accurate answer."""
        judged = (record for record in self.tuned if gap_of(record) < math.inf)
        return [most_accurate(cells) for cells in grouped(judged, lambda r: r.solver).values()]

    @cached_property
    def optimum(self) -> Record | None:
        """The most accurate certified answer, preferring one with an α to count."""
        certified = [r for r in self.tuned + self.shipped if r.status == "certified"]
        counted = [record for record in certified if record.n_support is not None]
        return most_accurate(counted or certified) if certified else None

    @property
    def is_infeasible(self) -> bool:
        return any(record.status == "infeasible" for record in self.tuned)

    def cell(self, solver: str, tol: float) -> Record | None:
        return next((r for r in self.tuned if r.solver == solver and r.tol == tol), None)


@dataclass(frozen=True)
class Arena:
    """Races whose times may be pooled: one kernel, one setup, one target gap."""

    kernel: str
    setup: Setup
    tol: float
    races: list[Race]

    @property
    def problems(self) -> str:
        kind = f"{self.kernel.replace('gaussian', 'Gaussian')} problems"
        return f"{kind} ({self.setup.label})" if self.setup.label else kind

    @property
    def label(self) -> str:
        return f"{text.capitalised(self.problems)}, gap {text.target(self.tol)}"


class Results:
    """A run. Of two records of one cell, the one given more time stands, or else the later."""

    def __init__(self, records: Sequence[Record]) -> None:
        # As stored, where infinity is None, so that a run and `svmbench report` say the same.
        records = [from_line(to_line(record)) for record in records]
        records.sort(key=lambda record: record.time_limit or math.inf)
        labels = {record.solver: record.solver_label for record in records if record.solver_label}
        # What each is called here, and its own name. The report knows it by the first alone.
        self.names = {labels.get(name, name): name for name in in_order(r.solver for r in records)}
        self.default = labels.get(DEFAULT_SOLVER, DEFAULT_SOLVER)
        records = [_as_reported(record, labels) for record in records]
        latest = {
            (r.problem_id, r.hardware, r.threads, r.solver, r.tol, r.as_shipped): r for r in records
        }
        self.solvers = list(self.names)
        self.records = sorted(latest.values(), key=lambda r: (self.solvers.index(r.solver), -r.tol))
        self.formulations = {r.solver: r.formulation for r in self.records if r.formulation}
        self.has_baseline = any(record.is_baseline for record in records)
        self.machines = sorted({record.hardware for record in records})
        self.instances = self._instances()
        # One instance of each problem, for what does not depend on the clock.
        by_problem = grouped(self.instances, lambda instance: instance.problem_id).values()
        self.problems = [
            max(instances, key=lambda instance: len(instance.tuned)) for instances in by_problem
        ]
        self.tols = sorted({r.tol for r in self.records if not r.as_shipped}, reverse=True)

    @cached_property
    def arenas(self) -> list[Arena]:
        races = [race for c in self.instances if not c.is_infeasible for race in c.races.values()]
        # A solver that ran alone has won nothing, unless that is all there is to report.
        races = [race for race in races if race.is_contested] or races
        pools = grouped(
            races, lambda race: (race.instance.family.kernel, race.instance.setup, race.tol)
        )
        arenas = [Arena(*key, races) for key, races in pools.items()]
        return sorted(arenas, key=lambda a: (a.setup.label, a.kernel != "linear", a.kernel, -a.tol))

    @cached_property
    def main_arenas(self) -> list[Arena]:
        """One for each kernel, at its main target. A lone problem gives way to trends."""
        arenas = []
        for pool in grouped(self.arenas, lambda arena: (arena.kernel, arena.setup)).values():
            tol = main_target(race for arena in pool for race in arena.races)
            arenas += [arena for arena in pool if arena.tol == tol]
        return [arena for arena in arenas if len(arena.races) > 1] or arenas

    def is_users_own(self, solver: str) -> bool:
        """A plug-in, or a variant of a built-in solver."""
        return not declared(self.names[solver])

    def described(self, solver: str) -> str:
        """'smo (dual)'."""
        formulation = self.formulations.get(solver)
        is_plain = formulation is None or formulation in solver
        return solver if is_plain else f"{solver} ({formulation})"

    def _instances(self) -> list[Instance]:
        setups = self._setups()
        scales = grouped({(r.dataset, r.scale) for r in self.records}, lambda pair: pair[0])
        has_seeds = len({record.seed for record in self.records}) > 1
        instances = []
        for cells in grouped(
            self.records, lambda r: (r.problem_id, r.hardware, r.threads)
        ).values():
            first = cells[0]
            family, setup = Family.of(first), setups[first.hardware, first.threads]
            if len(scales[family.dataset]) == 1:
                family = replace(family, scale=None)  # it tells no two problems apart
            label = [
                f"{family.dataset} {first.n_samples:,}×{first.n_features:,}",
                *family.details(),
            ]
            label += [f"seed {first.seed}" if has_seeds else "", setup.label]
            instances.append(
                Instance(
                    label=", ".join(filter(None, label)),
                    problem_id=first.problem_id,
                    family=family,
                    n=first.n_samples,
                    d=first.n_features,
                    seed=first.seed,
                    setup=setup,
                    tuned=[record for record in cells if not record.as_shipped],
                    shipped=[record for record in cells if record.as_shipped],
                )
            )
        uses = Counter(instance.label for instance in instances)
        instances = [
            replace(c, label=f"{c.label} [{c.problem_id[:8]}]") if uses[c.label] > 1 else c
            for c in instances
        ]
        return sorted(instances, key=lambda c: (c.family.sort_key(), c.d, c.n, c.seed, c.label))

    def _setups(self) -> dict[tuple[str, int], Setup]:
        pairs = {(record.hardware, record.threads) for record in self.records}
        threads_vary = len({threads for _, threads in pairs}) > 1
        setups = {}
        for hardware, threads in pairs:
            parts = [
                f"machine {self.machines.index(hardware) + 1}" if len(self.machines) > 1 else "",
                text.counted(threads, "thread") if threads_vary and threads > 1 else "",
            ]
            setups[hardware, threads] = Setup(hardware, threads, ", ".join(filter(None, parts)))
        return setups


def _as_reported(record: Record, labels: dict[str, str]) -> Record:
    """Under the study's labels, and with the role that older records lack."""
    reference = record.reference_solver
    return replace(
        record,
        solver=labels.get(record.solver, record.solver),
        reference_solver=reference and labels.get(reference, reference),
        distances={labels.get(name, name): value for name, value in record.distances.items()},
        role=record.role or declared(_base_name(record.solver)).get("role", "ours"),
    )


def main_target(races: Iterable[Race]) -> float:
    """The one to show where there is room for one: the commonest, or the middle one of those."""
    commonest = sorted(statistics.multimode(race.tol for race in races), reverse=True)
    return commonest[len(commonest) // 2]
