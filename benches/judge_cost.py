"""What the judge costs on ordinary problems, in CPU time on one thread.

    python benches/judge_cost.py                      this checkout alone
    python benches/judge_cost.py --against PYTHON     beside the svmbench of another interpreter

Both judge the same answers, turn by turn, and each keeps its quickest time.
"""

import argparse
import dataclasses
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from svmbench import Gaussian, Polynomial, Problem, Settings, Solution, certify, get_solver

TURNS = 3
SECONDS_A_TURN = 0.15


def cases():
    """Each is a name, Problem's arguments, a solver and a gap."""
    rng = np.random.default_rng(0)

    def data(n, d, noise=0.5, density=None):
        X = rng.normal(size=(n, d))
        if density:
            X = sparse.csr_array(X * (rng.random((n, d)) < density))
        signal = X @ rng.normal(size=d)
        return {"X": X, "y": signal / signal.std() + noise * rng.normal(size=n)}

    def classes(*shape, **options):
        made = data(*shape, **options)
        return {**made, "y": made["y"] > 0}

    for n, d in ((100, 4), (2000, 20), (100_000, 20), (5000, 400), (200, 5000)):
        yield f"linear {n} × {d}", classes(n, d), "interior-point", 1e-9
    unscaled = classes(5000, 30)
    unscaled["X"] = unscaled["X"] * np.logspace(-1, 3, 30)
    yield "linear, unscaled", unscaled, "interior-point", 1e-9
    yield "linear, sparse", classes(30_000, 120, density=0.1), "interior-point", 1e-9
    yield "linear, sparse and wide", classes(3000, 5000, density=0.02), "smo", 1e-6
    yield "linear regression", {**data(20_000, 10), "task": "regression"}, "interior-point", 1e-9
    yield "polynomial", {**classes(3000, 20), "kernel": Polynomial(3, 0.05)}, "smo", 1e-6
    for n, d, density in ((200, 4, None), (5000, 20, None), (2000, 500, None), (4000, 120, 0.1)):
        kernel = Gaussian(kernel_gamma=1 / d / (density or 1))
        arguments = {**classes(n, d, density=density), "kernel": kernel}
        yield f"Gaussian {n} × {d}{', sparse' if density else ''}", arguments, "smo", 1e-6
    for d, width in ((4, 0.1), (20, 0.002), (20, 0.1)):
        arguments = {
            **classes(1500, d, noise=2),
            "C": 32768,
            "kernel": Gaussian(kernel_gamma=width),
        }
        for tol in (1e-4, 1e-6):
            yield f"Gaussian {width:g}, d = {d}, C = 32768", arguments, "interior-point", tol


def solved(path):
    """Store each problem and its answer as plain values, which any release can read."""
    stored = []
    for name, arguments, solver, tol in cases():
        answer = get_solver(solver).solve(Problem(**arguments), Settings(tol=tol))
        vectors = {key: getattr(answer, key) for key in ("weights", "coef", "intercept", "alpha")}
        kernel = arguments.get("kernel")
        kernel = kernel and (type(kernel).__name__, dataclasses.asdict(kernel))
        stored.append((name, {**arguments, "kernel": kernel}, vectors, tol))
    path.write_bytes(pickle.dumps(stored))


def print_times(path):
    for _, arguments, vectors, tol in pickle.loads(path.read_bytes()):
        kernel = arguments["kernel"]
        kernel = kernel and {"Gaussian": Gaussian, "Polynomial": Polynomial}[kernel[0]](**kernel[1])
        problem, answer = Problem(**{**arguments, "kernel": kernel}), Solution(**vectors)
        times = []
        while sum(times) < SECONDS_A_TURN or len(times) < 2:
            started = time.process_time()
            certificate = certify(problem, answer, tol)
            times.append(time.process_time() - started)
        print(min(times), certificate.status, np.count_nonzero(answer.alpha))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON", help="an interpreter with another svmbench")
    parser.add_argument("--answers", type=Path, help="a file that keeps the answers between runs")
    parser.add_argument("--time", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        path = options.answers or Path(folder) / "answers.pickle"
        if options.time:
            print_times(path)
            return
        if not path.exists():
            solved(path)
        pythons = [sys.executable, *filter(None, [options.against])]
        turns = [[], []]
        for _ in range(TURNS):
            for python, kept in zip(pythons, turns, strict=False):
                command = [python, __file__, "--time", "--answers", path]
                lines = subprocess.check_output(command, text=True).splitlines()
                kept.append([line.split() for line in lines])
        for k, (name, _, _, tol) in enumerate(pickle.loads(path.read_bytes())):
            ours, *theirs = (min(float(turn[k][0]) for turn in kept) for kept in turns if kept)
            ratio = f"{1000 * theirs[0]:9.2f} ms  {ours / theirs[0]:.2f}×" if theirs else ""
            _, status, n_nonzero = turns[0][0][k]
            print(f"{name:<36} {tol:<7g} {status} {n_nonzero:>7} α {1000 * ours:9.2f} ms{ratio}")


if __name__ == "__main__":
    main()
