"""A user's program, written against commit f1e0ab8. It is frozen: mend svmbench, never this folder.

It uses each public name, argument, attribute, command, flag, exit code and stored key of that
commit, and nothing private. It asserts on results, and never on wording, time, how many solvers
there are, or which is the default. `python program.py` runs every part in a scratch folder.

stored/records.jsonl is what that commit wrote for `svmbench run --suite study.toml --out stored`.
"""

import contextlib
import io
import json
import math
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn import svm

import svmbench
from svmbench import (
    Certificate,
    Gaussian,
    InputError,
    Polynomial,
    Problem,
    Settings,
    Solution,
    Solver,
    SolverInfo,
    UnsupportedError,
    certify,
    check_solver,
    compare,
    get_solver,
)

HERE = Path(__file__).resolve().parent
AMPLE = 600  # seconds, so that no result depends on the clock
SOLVERS = ["dual-qp", "interior-point", "liblinear", "libsvm", "primal-qp", "smo", "subgradient"]

# At C ≥ ½ the optimum is ω = (1, 0), γ = −2, α = (0, ½, ½, 0), with the objective ½.
LINE = np.array([[0.0, 0.0], [1.0, 0.0], [3.0, 0.0], [5.0, 0.0]])
LABELS = ["no", "no", "yes", "yes"]

CLOUD = np.column_stack([np.sin(np.arange(40.0)), np.cos(1.7 * np.arange(40.0))])
HEIGHTS = CLOUD @ [1.0, -0.5] + 0.5 * np.sin(5.3 * np.arange(40.0))
SIDES = np.where(HEIGHTS > 0, 1, -1)

TABLE = "table.csv --label grade --positive pass --missing drop --drop id --one-hot site"


def close(actual, expected, tolerance=1e-4):
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def raised(kind, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except kind as error:
        return error
    raise AssertionError(f"{function} did not raise {kind}")


def solved(problem, solver="interior-point"):
    solution = get_solver(solver).solve(problem, Settings(1e-8, AMPLE))
    certificate = certify(problem, solution)
    assert certificate.status == "certified", certificate.reason
    return solution, certificate


def command(*arguments, code=0):
    """The stdout of `python -m svmbench`, run in this process."""
    out, err, before = io.StringIO(), io.StringIO(), sys.argv
    sys.argv = ["svmbench", *map(str, arguments)]
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            ended = raised(SystemExit, runpy.run_module, "svmbench", run_name="__main__")
    finally:
        sys.argv = before
    assert (ended.code or 0) == code, (arguments, ended.code, out.getvalue(), err.getvalue())
    assert code != 2 or err.getvalue()
    return out.getvalue()


def answer(line, code=0):
    return json.loads(command("solve", *line.split(), "--json", "--time-limit", AMPLE, code=code))


def records_in(folder):
    lines = Path(folder, "records.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def write_data():
    np.savetxt("cloud.csv", np.c_[CLOUD, SIDES], delimiter=",", header="a,b,y", comments="")
    np.savetxt("heights.csv", np.c_[CLOUD, HEIGHTS], delimiter=",", header="a,b,y", comments="")
    Path("line.csv").write_text("a,b,y\n0,0,no\n1,0,no\n3,0,yes\n5,0,yes\n")


def cloud(X=CLOUD, **arguments):
    return Problem(X, SIDES, **arguments)


def every_option():
    """Command lines that use each option of the problem between them, and what each means."""
    standard = (CLOUD - CLOUD.mean(0)) / CLOUD.std(0)
    return {
        "cloud.csv --lambda 4 --kernel poly --degree 2 --coef0 3 --kernel-gamma 2": cloud(
            C=0.25, kernel=Polynomial(2, 2, 3)
        ),
        "cloud.csv -C 4 --features landmarks --sigma 2 --class-weight 1=3 --scale standard": cloud(
            Gaussian(2).matrix(standard, standard), C=4, class_weight={1: 3}
        ),
        "heights.csv --task regression --epsilon 0.3": Problem(
            CLOUD, HEIGHTS, task="regression", epsilon=0.3
        ),
        "cloud.csv --drop y --task one-class --nu 0.2 --sigma 1": Problem(
            CLOUD, task="one-class", nu=0.2, kernel=Gaussian(1)
        ),
    }


def problems():
    names = "Certificate Gaussian InputError Polynomial Problem Settings Solution Solver SolverInfo"
    names += " UnsupportedError certify check_solver compare get_solver"
    assert set(names.split()) <= set(svmbench.__all__)

    problem = Problem(LINE, LABELS, 2.0)
    close(problem.X, LINE)
    assert list(problem.y) == [-1, -1, 1, 1] and tuple(problem.classes) == ("no", "yes")
    assert (problem.C, problem.epsilon, problem.nu) == (2, 0.1, 0.5)
    assert (problem.task, problem.n_samples, problem.n_features) == ("classification", 4, 2)
    assert problem.is_linear and not problem.is_hard_margin
    assert list(problem.sample_weight) == [1] * 4 and Problem(LINE, LABELS).C == 1
    close(problem.kernel.matrix(LINE, LINE), LINE @ LINE.T)

    weighted = Problem(
        X=pd.DataFrame(LINE),
        y=pd.Series(LABELS),
        C=3,
        kernel=None,
        task="classification",
        sample_weight=[1, 2, 1, 0],
        class_weight={"yes": 4},
        epsilon=0.1,
        nu=0.5,
    )
    assert list(weighted.sample_weight) == [1, 2, 4, 0]
    close(Problem(LINE, [0, 1, 1, 1], class_weight="balanced").sample_weight, [2] + [2 / 3] * 3)

    hard = Problem(scipy.sparse.csr_matrix(LINE), LABELS, C=math.inf)
    assert hard.is_hard_margin and scipy.sparse.issparse(hard.X)
    close(solved(hard)[1].margin_bound, 1)

    for kernel in Gaussian(2.0), Gaussian(sigma=2.0), Gaussian(kernel_gamma=0.125):
        assert (kernel.sigma, kernel.kernel_gamma, kernel.name) == (2, 0.125, "gaussian")
        close(kernel.matrix(A=LINE[:1], B=LINE[1:3]), np.exp([[-1 / 8, -9 / 8]]))
        close(kernel.diagonal(LINE), 1)
    for kernel in Polynomial(2, 0.5, 3), Polynomial(degree=2, kernel_gamma=0.5, coef0=3):
        assert (kernel.degree, kernel.kernel_gamma, kernel.coef0) == (2, 0.5, 3)
        close(kernel.matrix(LINE[1:2], LINE[2:3]), [[4.5**2]])
        assert not Problem(LINE, LABELS, kernel=kernel).is_linear
    assert Polynomial() == Polynomial(3, 1, 1)

    assert issubclass(InputError, ValueError) and issubclass(UnsupportedError, InputError)
    raised(InputError, Problem, LINE, LABELS, C=-1)
    raised(InputError, Settings, tol=0)
    raised(InputError, get_solver, "no-such-solver")
    raised(UnsupportedError, get_solver("plain.py").solve, hard)


def solutions():
    for settings, expected in (
        (Settings(), (1e-6, 60, 1, 0, 1024, None)),
        (Settings(1e-3, 5), (1e-3, 5, 1, 0, 1024, None)),
        (
            Settings(tol=0.1, time_limit=9, threads=2, seed=3, cache_mb=8, tuning={}),
            (0.1, 9, 2, 3, 8, {}),
        ),
    ):
        names = ["tol", "time_limit", "threads", "seed", "cache_mb", "tuning"]
        assert tuple(getattr(settings, name) for name in names) == expected

    problem = Problem(LINE, LABELS, 2.0)
    for name in SOLVERS:
        solver = get_solver(name=name)
        assert isinstance(solver, Solver) and isinstance(solver.info, SolverInfo)
        assert solver.name == name and "classification" in solver.info.tasks
        solution = solver.solve(problem=problem, settings=Settings(1e-2, AMPLE))
        assert isinstance(solution, Solution)
        assert certify(problem, solution, 1e-2, lower_bound=0.5).status == "certified", name
    assert get_solver("interior_point").name == "interior-point"

    solution = get_solver("interior-point").solve(problem)
    close([*solution.weights, solution.intercept], [1, 0, -2], 1e-2)
    close(solution.alpha, [0, 0.5, 0.5, 0], 1e-2)
    assert solution.claim == "solved" and solution.iterations >= 0
    close(solution.decision_function(problem=problem, X=[[4, 1]]), [2], 1e-2)

    curved = Problem(CLOUD, SIDES, kernel=Gaussian(1.0))
    solution, _ = solved(curved, "smo")
    scores = curved.kernel.matrix(CLOUD, CLOUD) @ solution.coef + solution.intercept
    close(solution.decision_function(curved, CLOUD), scores)
    rebuilt = Solution(coef=solution.coef, intercept=solution.intercept, alpha=solution.alpha)
    assert certify(curved, rebuilt).status == "certified"

    library = get_solver("libsvm")
    searched = library.solve(curved, Settings(1e-4, AMPLE))
    again = library.solve(curved, Settings(1e-4, AMPLE, tuning=searched.tuning))
    close(again.coef, searched.coef)
    assert library.info.library and certify(curved, again, 1e-4).status == "certified"
    shipped = library.solve(curved, Settings(time_limit=AMPLE, tuning={}))
    assert certify(curved, shipped, 1e-2).status == "certified"


def certificates():
    problem = Problem(LINE, LABELS, 2.0)
    exact = Solution(weights=[1, 0], intercept=-2, alpha=[0, 0.5, 0.5, 0])
    assert (exact.coef, exact.claim, exact.iterations, exact.tuning) == (None, "solved", None, None)
    found = certify(problem=problem, solution=exact, tol=1e-9, lower_bound=None)
    assert isinstance(found, Certificate) and (found.status, found.reason) == ("certified", "")
    close([found.objective, found.lower_bound, found.relative_gap], [0.5, 0.5, 0], 1e-9)
    close(found.alpha_shift, 0)
    assert (found.gap_scale, found.margin_bound, found.borrowed_bound) == (None, None, False)
    assert (found.n_nonzero, found.n_support, found.n_free, found.n_bounded) == (2, 2, 2, 0)
    assert (found.n_outside, found.n_on, found.n_inside, found.n_misclassified) == (2, 2, 0, 0)
    for name in "box", "equality", "stationarity", "complementarity", "intercept":
        close(getattr(found.residuals, name), 0)

    rough = Solution(weights=[1.1, 0], intercept=-2.2)
    loose = certify(problem, rough, 0.2, lower_bound=0.5)
    assert loose.status == "certified" and loose.borrowed_bound
    close(loose.relative_gap, 0.105 / 0.605)
    tight = certify(problem, rough, lower_bound=0.5)
    assert tight.status == "inaccurate" and tight.reason
    late = Solution(weights=[1.1, 0], intercept=-2.2, alpha=exact.alpha, claim="time_limit")
    assert certify(problem, late).status == "time_limit"

    overlapping = Problem(CLOUD, SIDES, math.inf)
    proof = get_solver("interior-point").solve(overlapping, Settings(time_limit=AMPLE))
    assert proof.claim == certify(overlapping, proof).status == "infeasible"

    linear = Problem(CLOUD, SIDES)
    regression = Problem(CLOUD, HEIGHTS, task="regression", epsilon=0.05)
    one_class = Problem(CLOUD, task="one-class", nu=0.2, kernel=Gaussian(kernel_gamma=0.5))
    for problem, model in (
        (linear, svm.SVC(kernel="linear", tol=1e-8)),
        (regression, svm.SVR(kernel="linear", epsilon=0.05, tol=1e-8)),
        (one_class, svm.OneClassSVM(nu=0.2, gamma=0.5, tol=1e-8)),
    ):
        theirs = certify(problem, model.fit(CLOUD, problem.y), 1e-4)
        assert theirs.status == "certified"
        close(theirs.objective, solved(problem)[1].objective)
    for problem, model in (
        (linear, svm.LinearSVC()),
        (linear, svm.NuSVC(kernel="linear", nu=0.9)),
        (regression, svm.LinearSVR(epsilon=0.5, random_state=0)),
        (regression, svm.NuSVR(kernel="linear", C=0.01)),
    ):
        optimum = solved(problem)[1].lower_bound
        nearby = certify(problem, model.fit(CLOUD, problem.y), lower_bound=optimum)
        assert nearby.status == "inaccurate" and nearby.objective > optimum


def plug_ins():
    default, info = get_solver("plain.py").info, get_solver(Path("declared.py")).info
    assert (default.tasks, default.kernels) == (("classification",), ("linear",))
    assert not (default.hard_margin or default.sample_weight or default.library)
    assert default.tol == SolverInfo().tol == 1e-4
    assert (info.formulation, info.tol, info.note) == ("primal-dual", 1e-5, "borrowed")
    assert info.description == "interior-point, by another name"
    assert info.hard_margin and info.sample_weight and len(info.tasks) == len(info.kernels) == 3

    for X in LINE.copy(), scipy.sparse.csr_array(LINE):
        problem = Problem(X, LABELS)
        for name in "declared.py", "assigns.py", "wrapper.py":
            close(solved(problem, name)[1].objective, 0.5)
        assert problem.X.sum() == 9 and problem.y.sum() == 0

    def flipped(problem, settings):
        found = get_solver("interior-point").solve(problem, settings)
        return Solution(weights=found.weights, intercept=-found.intercept, alpha=found.alpha)

    check_solver(solver=runpy.run_path("plain.py")["solve"], time_limit=AMPLE)
    raised(AssertionError, check_solver, flipped, time_limit=AMPLE)
    check_solver("declared.py", time_limit=AMPLE)


def comparisons():
    problem, settings = Problem(LINE, LABELS), Settings(1e-6, AMPLE)
    table = compare(problem, [get_solver("smo"), "libsvm", Path("wrapper.py")], settings)
    assert list(table["solver"]) == ["smo", "libsvm", "wrapper.py"]
    assert list(table["status"]) == ["certified"] * 3 and table["iterations"].iloc[2] == 7
    close(table["objective"], 0.5)
    columns = """seconds relative_gap lower_bound intercept weight_distance weight_angle
        intercept_distance prediction_agreement seconds_spread peak_memory_mb n_support n_free
        n_bounded n_misclassified claim reason"""
    assert set(columns.split()) <= set(table.columns)
    hard = Problem(LINE, LABELS, math.inf)
    refused = compare(problem=hard, solvers="plain.py", settings=settings)
    assert list(refused["status"]) == ["unsupported"]
    everyone = compare(problem, settings=Settings(1e-2, AMPLE)).set_index("solver")
    assert set(everyone.loc[SOLVERS, "status"]) == {"certified"}


def solve_command():
    assert command("--version").startswith("svmbench ")
    for name in "run", "solve", "check", "certify", "report", "list":
        assert name in command("--help") and command(name, "--help") == command(name, "-h")
    names = """intelex separable blobs overlapping imbalanced ill_conditioned wide sparse rings
        moons wave breast_cancer iris digits diabetes heart_scale a1a a9a w8a ijcnn1
        features large quick standard"""
    listing = command("list")
    assert all(name in listing for name in SOLVERS + names.split())

    found = answer("line.csv --solver smo --tol 1e-9 --threads 1 --seed 0")
    assert (found["solver"], found["status"], found["coef"]) == ("smo", "certified", None)
    close([found["objective"], found["lower_bound"], found["relative_gap"]], [0.5, 0.5, 0])
    close([*found["weights"], found["intercept"], *found["alpha"]], [1, 0, -2, 0, 0.5, 0.5, 0])
    counts = "n_samples", "n_features", "n_support", "n_free", "n_bounded"
    assert [found[key] for key in counts] == [4, 2, 2, 2, 0] and found["seconds"] >= 0

    for line, problem in every_option().items():
        found = answer(line)
        assert found["status"] == "certified", line
        assert_allclose(found["objective"], solved(problem)[1].objective, 1e-5, err_msg=line)

    found = answer(TABLE + " --scale minmax")
    assert (found["n_samples"], found["n_features"]) == (9, 5)
    close(found["objective"], 5.79612)
    Path("model.json").write_text(json.dumps(found))
    command("certify", *TABLE.split(), "model.json", "--scale", "minmax")
    assert "15.7598" in command("solve", "iris", "--time-limit", AMPLE)

    close(answer("line.csv -C inf --plot plot.png")["objective"], 0.5)
    close(answer("line.csv --solver plain.py --plot plot.svg")["lower_bound"], 0.5)
    found = answer("moons --size 30 --seed 1 --plot plot.pdf")
    assert found["n_samples"] == 30
    close(found["objective"], 7.22189)
    for suffix, mark in ("png", b"PNG"), ("svg", b"<svg"), ("pdf", b"%PDF"):
        assert mark in Path(f"plot.{suffix}").read_bytes()[:500]

    proof = answer("cloud.csv --lambda 0", code=1)
    assert (proof["status"], proof["weights"], len(proof["alpha"])) == ("infeasible", None, 40)
    assert set(found) <= set(proof)
    command("solve", "absent.csv", code=2)
    command("solve", "iris", "--no-such-flag", code=2)


def certify_and_check_commands():
    meanings = every_option() | {
        "cloud.csv --kernel gaussian --sigma 2": cloud(kernel=Gaussian(2)),
        "cloud.csv --kernel rbf": cloud(kernel=Gaussian(kernel_gamma=0.5)),
        "cloud.csv --kernel-gamma 3": cloud(kernel=Gaussian(kernel_gamma=3)),
        "cloud.csv --kernel polynomial": cloud(kernel=Polynomial(3, 0.5, 1)),
        "cloud.csv --features paraboloid": cloud(np.c_[CLOUD, (CLOUD**2).sum(1)]),
        "cloud.csv --class-weight 1=3 --class-weight -1=2": cloud(class_weight={1: 3, -1: 2}),
        "cloud.csv --class-weight balanced": cloud(class_weight="balanced"),
        "cloud.csv --scale none --task classification --label 3 --drop a": cloud(CLOUD[:, 1:]),
        "cloud.csv -C 4 --kernel linear": cloud(C=4),
    }
    for line, problem in meanings.items():
        solution, _ = solved(problem)
        keys = "weights" if problem.is_linear else "coef", "intercept", "alpha"
        model = {key: np.asarray(getattr(solution, key)).tolist() for key in keys}
        Path("model.json").write_text(json.dumps(model))
        command("certify", *line.split(), "model.json", "--time-limit", AMPLE)
    command("certify", "cloud.csv", "model.json", code=1)  # it was trained with another C

    Path("rough.json").write_text('{"weights": [1.1, 0], "intercept": -2.2}')
    command("certify", "line.csv", "rough.json", "--tol", 0.2, "--threads", 1, "--seed", 0)
    command("certify", "line.csv", "rough.json", code=1)

    Path("line.libsvm").write_text(
        "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 2\nlabel 1 -1\n"
        "nr_sv 1 1\nSV\n0.5 1:3\n-0.5 1:1\n"
    )
    Path("line.liblinear").write_text(
        "solver_type L2R_L1LOSS_SVC_DUAL\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias 1\nw\n1\n-2\n"
    )
    Path("line.svm").write_text("-1 1:0\n-1 1:1\n1 1:3\n1 1:5\n")
    for model in "line.libsvm", "line.liblinear":
        command("certify", "line.svm", model)
        command("certify", "line.svm", model, "-C", 0.1, code=1)

    command("check", "--solver", "interior-point", "--solver", "assigns.py", "--time-limit", AMPLE)
    Path("broken.py").write_text("def solve(problem, settings):\n    raise RuntimeError\n")
    command("check", "--solver", "broken.py", code=1)


def studies():
    command("run", "--suite", "study.toml", "--dry-run", "--out", "fresh")
    assert not Path("fresh/records.jsonl").exists()
    command("run", "--suite", "study.toml", "--out", "fresh")
    assert Path("fresh/report.md").stat().st_size and Path("fresh/report.html").stat().st_size

    asked = """dataset n_samples n_features seed scale task C kernel kernel_gamma degree coef0
        features epsilon nu class_weight solver tol as_shipped time_limit threads tried"""

    def by_request(folder):
        return {
            tuple(record[key] for key in asked.split()): record for record in records_in(folder)
        }

    stored, fresh = by_request("stored"), by_request("fresh")
    assert stored.keys() == fresh.keys()
    for request, then in stored.items():
        now = fresh[request]
        assert set(then) <= set(now) and now["repeats"] == 1
        close(now["objective"], then["objective"], 1e-2 if then["as_shipped"] else 2 * then["tol"])
        if not then["as_shipped"]:
            for key in "status", "heldout_error", "solver_note", "formulation":
                assert now[key] == then[key], (request, key)

    command("report", "stored", "--against", "stored")
    assert "declared.py" in Path("stored/report.md").read_text(encoding="utf-8")
    assert by_request("stored") == stored

    Path("worse").mkdir()
    lost = {"status": "inaccurate", "relative_gap": 0.5}
    lines = [json.dumps(record | lost) + "\n" for record in stored.values()]
    Path("worse/records.jsonl").write_text("".join(lines))
    command("report", "worse", "--against", "stored", code=1)


def run_command():
    for suite in "quick", "features", "standard", "large":
        assert "smo" in command("run", "--suite", suite, "--solver", "smo", "--dry-run")
    assert "smo" in command("run", "--dry-run")
    for line in *every_option(), f"{TABLE} iris":
        assert "smo" in command("run", *line.split(), "--solver", "smo", "--dry-run")

    line = "run blobs --sizes 20,30 --solver smo --tol 1e-2 --tol 1e-4 -C 2 --seed 3"
    line += f" --threads 1 --repeats 2 --memory-limit 4096 --time-limit {AMPLE}"
    command(*line.split())
    records = records_in("results/latest")
    cells = [(record["n_samples"], record["tol"]) for record in records]
    assert sorted(cells) == [(20, 1e-4), (20, 1e-2), (30, 1e-4), (30, 1e-2)]
    asked = {(r["status"], r["C"], r["seed"], r["repeats"]) for r in records}
    assert asked == {("certified", 2, 3, 2)}


def clusters():
    from distributed import LocalCluster

    line = f"run line.csv --solver smo --tol 1e-6 --repeats 1 --time-limit {AMPLE}".split()
    command(*line, "--jobs", 2, "--out", "local")
    measured = records_in("local")
    command(*line, "--out", "local")
    assert records_in("local") == measured  # resumed, and not measured again
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        command(*line, "--scheduler", cluster.scheduler_address, "--out", "remote")
    for folder in "local", "remote":
        (record,) = records_in(folder)
        close(record["objective"], 0.5)


def interruption():
    Path("waits.py").write_text(
        "import pathlib, time\n"
        "def solve(problem, settings):\n"
        "    pathlib.Path(__file__).with_name('started').touch()\n"
        "    time.sleep(3600)\n"
    )
    # A shell's background job ignores Ctrl-C, and its children would too.
    script = "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += "runpy.run_module('svmbench', run_name='__main__')"
    line = ["solve", "line.csv", "--solver", "waits.py", "--time-limit", str(AMPLE)]
    with subprocess.Popen([sys.executable, "-c", script, *line]) as running:
        while running.poll() is None and not Path("started").exists():
            time.sleep(0.05)
        running.send_signal(signal.SIGINT)
        assert running.wait() == 130


def benchmarks():
    """The two options that the checkout adds to pytest."""
    study, out = Path("one.toml").resolve(), Path("benched").resolve()
    study.write_text('datasets = "cloud.csv"\nsolvers = "interior-point"\ntargets = 1e-6\n')
    line = ["pytest", "--benchmark-only", f"--suite={study}", f"--out={out}", "-k", "cloud.csv"]
    subprocess.run([sys.executable, "-P", "-m", *line], cwd=HERE.parents[2], check=True)
    (record,) = records_in(out)
    close(record["objective"], solved(Problem(CLOUD, SIDES))[1].objective)
    assert record["status"] == "certified" and (out / "report.html").stat().st_size


PARTS = [
    problems,
    solutions,
    certificates,
    plug_ins,
    comparisons,
    solve_command,
    certify_and_check_commands,
    studies,
    run_command,
    clusters,
    interruption,
    benchmarks,
]


def run(part, folder):
    """One part, in a copy of this folder."""
    shutil.copytree(HERE, folder, dirs_exist_ok=True)
    with contextlib.chdir(folder):
        write_data()
        part()


if __name__ == "__main__":
    for part in PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            run(part, scratch)
        print("ok", part.__name__)
