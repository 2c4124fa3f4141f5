"""The default and the primal in the hard corners: python benches/corners.py [PART ...]

    large-C    Gaussian problems at C = 32768: auto against LIBSVM as shipped
    linear     auto against LIBLINEAR; primal-newton against the better of smo and interior-point
    grid       auto, cold, on each cell of LIBSVM's grid of C and kernel_gamma
    choice     auto against the best of our solvers, from the published records

Run it on an idle machine. Beside the named data sets, $SVMBENCH_DATA must hold reuters_acq.train,
and UCI's spambase.data and abalone.data in tables/.
"""

import math
import statistics
import sys
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

from scipy import sparse
from sklearn.datasets import make_moons

from svmbench import Gaussian, Problem, Settings, compare
from svmbench._harness import Worker
from svmbench._records import read_records
from svmbench._report.results import Results, certified_time
from svmbench._report.text import duration, ratio
from svmbench.datasets import ReadOptions, load
from svmbench.datasets.downloads import data_folder

GAP = Settings(tol=1e-4, time_limit=300)
SPAMBASE = str(data_folder() / "tables" / "spambase.data")
ABALONE = str(data_folder() / "tables" / "abalone.data")


def problem_of(source: str, **choices: object) -> Problem:
    dataset = load(source, **choices)
    return Problem(dataset.X, dataset.y, task=choices.get("task", "classification"))


def seconds(problem: Problem, *solvers: str) -> list[float]:
    """The time to a certified answer, which is infinite for a solver that gives none."""
    table = compare(problem, solvers, GAP)
    return list(table["seconds"].where(table["status"] == "certified", math.inf))


def summarise(title: str, ratios: Mapping[str, float]) -> None:
    worst = min(ratios, key=ratios.__getitem__)
    mean = statistics.geometric_mean(ratios.values()) if ratios[worst] else 0.0
    print(f"{title}: mean {ratio(mean)} over {len(ratios)}; {ratio(ratios[worst])} on {worst}\n")


def large_cost() -> None:
    problems = {
        "3,000 moons": (Problem(*make_moons(3000, noise=0.3, random_state=0)), 2.0),
        "spambase": (problem_of(SPAMBASE, scale="minmax"), 0.5),
        "3,000 of a9a": (problem_of("a9a", size=3000), 2.0**-7),
    }
    ratios = {}
    for name, (problem, width) in problems.items():
        problem = problem.replace(C=32768, kernel=Gaussian(kernel_gamma=width))
        (ours,) = seconds(problem, "auto")
        shipped = compare(problem, "libsvm", Settings(GAP.tol, GAP.time_limit, tuning={})).iloc[0]
        ratios[name] = shipped.seconds / ours
        print(
            f"{name}: auto {duration(ours)}; LIBSVM {duration(shipped.seconds)} to a gap of "
            f"{shipped.relative_gap:.1e}; {ratio(ratios[name])}"
        )
    summarise("auto / LIBSVM as shipped", ratios)


def linear_problems() -> Iterator[tuple[str, Problem]]:
    for name in ("a9a", "w8a", "ijcnn1"):
        yield name, problem_of(name)
    yield "100,000 blobs", problem_of("blobs", size=100_000)
    yield "reuters_acq", problem_of(str(data_folder() / "reuters_acq.train"))


def linear() -> None:
    problems, spam, ratios = dict(linear_problems()), problem_of(SPAMBASE), {}
    binary = spam.replace(X=sparse.csr_array(spam.X > 0, dtype=float))
    for name, problem in (problems | {"spambase as 0/1": binary}).items():
        ours, theirs = seconds(problem, "auto", "liblinear")
        ratios[name] = theirs / ours
        print(f"{name}: auto {duration(ours)}; LIBLINEAR {duration(theirs)}; {ratio(ratios[name])}")
    summarise("auto / LIBLINEAR", ratios)

    ratios = {}
    for (name, problem), C in product(problems.items(), (1, 100)):
        primal, *others = seconds(problem.replace(C=C), "primal-newton", "smo", "interior-point")
        ratios[label := f"{name}, C = {C}"] = min(others) / primal
        print(f"{label}: primal-newton {duration(primal)}; {ratio(ratios[label])}")
    summarise("primal-newton / the better of smo and interior-point", ratios)


def grid() -> None:
    one_hot = ReadOptions(one_hot=("all",))
    problems = {
        "spambase": problem_of(SPAMBASE, scale="minmax"),
        "abalone": problem_of(ABALONE, task="regression", scale="minmax", options=one_hot),
    }
    for name, problem in problems.items():
        times, missed = [], []
        with Worker() as worker:
            for c, g in product(range(-5, 16, 2), range(-15, 4, 2)):
                cell = problem.replace(C=2.0**c, kernel=Gaussian(kernel_gamma=2.0**g))
                attempt = worker.attempt(cell, "auto", Settings())
                times.append(attempt.seconds or 0.0)
                if attempt.status != "certified":
                    missed.append(f"C = 2^{c}, kernel_gamma = 2^{g}: {attempt.status}")
        print(
            f"{name}: {len(times) - len(missed)} of {len(times)} cells certified to "
            f"{Settings.tol:g} in {duration(sum(times))}; the slowest took {duration(max(times))}",
            *missed,
            sep="\n",
        )


def choice() -> None:
    ratios = {}
    for instance in Results(read_records(Path(__file__).parents[1] / "results")).instances:
        race = instance.races.get(GAP.tol)
        if race and "auto" in race.cells:
            ours = [r for r in race.finishers if r.role == "ours" and r.solver != "auto"]
            if ours:
                best = certified_time(ours[0]) / certified_time(race.cells["auto"])
                ratios[f"{instance.label} ({ours[0].solver})"] = best
    summarise("auto / the best of our solvers", ratios)


PARTS = {"large-C": large_cost, "linear": linear, "grid": grid, "choice": choice}

if __name__ == "__main__":
    if set(sys.argv[1:]) - PARTS.keys():
        sys.exit(__doc__)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
