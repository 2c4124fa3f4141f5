"""Fitting and predicting, against scikit-learn's SVC at its own tolerance with a 1 GiB cache.

    python benches/models.py [WORD...]     # only the rows whose names hold every word

One thread. Ours is certified to 1e-4, and its time includes the judging. The two sides take
turns, and each keeps its best processor time, after one run that is not timed.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import svm
from sklearn.datasets import load_digits, load_svmlight_file
from threadpoolctl import threadpool_limits

from svmbench import SVC

REPEATS = 7


class Work(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    T: np.ndarray  # the rows to predict
    parameters: dict[str, Any]


class Result(NamedTuple):
    ours: float  # seconds
    theirs: float
    check: str  # what shows that both did the same work


@cache
def satimage() -> Work:
    """The LIBSVM collection's scaled files, from $SVMBENCH_DATA. Dense rows suit both sides."""
    folder = Path(os.environ.get("SVMBENCH_DATA", "."))
    X, y = load_svmlight_file(folder / "satimage.scale")
    T, _ = load_svmlight_file(folder / "satimage.scale.t")
    return Work(X.toarray(), y, T.toarray(), {"C": 16, "gamma": 1})


@cache
def digits() -> Work:
    X, y = load_digits(return_X_y=True)
    return Work(X, y, X, {})


def best_times(*calls: Callable[[], object], repeats: int = REPEATS) -> list[float]:
    times = np.empty((1 + repeats, len(calls)))
    for turn, side in np.ndindex(times.shape):
        started = time.process_time()
        calls[side]()
        times[turn, side] = time.process_time() - started
    return times[1:].min(axis=0).tolist()


def estimators(work: Work) -> tuple[SVC, svm.SVC]:
    parameters = {"cache_size": 1024, **work.parameters}
    return SVC(tol=1e-4, **parameters), svm.SVC(**parameters)


def fitting(load: Callable[[], Work]) -> Result:
    work = load()
    ours, theirs = estimators(work)
    times = best_times(*(partial(model.fit, work.X, work.y) for model in (ours, theirs)))
    certified = sum(each.status == "certified" for each in ours.certificates_)
    return Result(*times, f"{certified} of {len(ours.certificates_)} pairs certified")


def predicting(load: Callable[[], Work]) -> Result:
    work = load()
    ours, theirs = (model.fit(work.X, work.y) for model in estimators(work))
    times = best_times(*(partial(model.predict, work.T) for model in (ours, theirs)))
    same = np.sum(ours.predict(work.T) == theirs.predict(work.T))
    return Result(*times, f"{same:,} of {len(work.T):,} predictions agree")


def rows() -> Iterator[tuple[str, Callable[[], Result]]]:
    for verb, race in (("fit", fitting), ("predict", predicting)):
        for load in (satimage, digits):
            yield f"{verb} {load.__name__}", partial(race, load)


def main(words: list[str]) -> None:
    print(f"{'':<24}{'ours':>10}{'scikit-learn':>14}{'speed-up':>10}")
    for name, race in rows():
        if not all(word in name for word in words):
            continue
        try:
            with threadpool_limits(1):
                ours, theirs, check = race()
        except FileNotFoundError as error:
            print(f"{name:<24}skipped: put {Path(error.filename).name} in $SVMBENCH_DATA")
            continue
        print(
            f"{name:<24}{ours:>8.4f} s{theirs:>12.4f} s{theirs / ours:>9.1f}×   {check}", flush=True
        )


if __name__ == "__main__":
    main(sys.argv[1:])
