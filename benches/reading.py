"""Reading files, against pandas and scikit-learn, and the cost of three files at the limits.

Run it on an idle machine: python benches/reading.py [ROWS]

Each read has a fresh process, with its imports done before the clock starts. Time is CPU time,
the best of three. Memory is the process's peak, imports included. The limit cases time the whole
command by the wall clock, and their memory is the peak of its largest process. It needs Linux or
macOS, and 1 GB of disk under the working folder.
"""

import gzip
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

REPEATS = 3
OURS = ("import pandas; from svmbench.datasets import load, readers", "load(path)")
PEERS = {
    "table.csv": ("pandas", "from pandas import read_csv", "read_csv(path)"),
    "rows.svmlight": (
        "scikit-learn",
        "from sklearn.datasets import load_svmlight_file",
        "load_svmlight_file(path)",
    ),
}
TIMED = """
import sys, time
{}
path, started = sys.argv[1], time.process_time()
{}
print(time.process_time() - started)
"""
LIMIT_CASES = {"wide.csv": 2, "line.gz": 2, "far.svmlight": 0}  # and the exit code that is due


def write_files(folder, n_rows):
    import numpy as np
    import pandas as pd
    from sklearn.datasets import dump_svmlight_file

    random = np.random.default_rng(0)
    X, y = random.normal(size=(n_rows, 20)), random.choice([-1, 1], n_rows)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(folder / "table.csv", index=False)
    X = np.where(random.random(X.shape) < 0.5, X.round(6), 0)
    dump_svmlight_file(X, y, str(folder / "rows.svmlight"), zero_based=False)
    (folder / "wide.csv").write_bytes(b"1," * 24_000_000)
    (folder / "line.gz").write_bytes(gzip.compress(b"1," * 2**23) * 320)  # 5 GiB
    (folder / "far.svmlight").write_text("1 1:1\n-1 2:1\n1 100000000:1\n-1 3:1\n")


def run(*arguments, due=0):
    """What a Python process prints, its seconds, and its peak in MiB."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != due:
        sys.exit(printed)
    mebibyte = 2**20 if sys.platform == "darwin" else 2**10
    return printed, time.perf_counter() - started, usage.ru_maxrss / mebibyte


def race(path, *readers):
    """The best seconds and the peak of each reader, which take turns."""
    runs = [[run("-c", TIMED.format(*reader), path) for reader in readers] for _ in range(REPEATS)]
    return [
        (min(float(printed) for printed, _, _ in own), max(peak for _, _, peak in own))
        for own in zip(*runs, strict=True)
    ]


def main(n_rows):
    with TemporaryDirectory(dir=".") as name:
        folder = Path(name)
        # In another process, since a child's peak starts from that of its parent.
        run(__file__, n_rows, folder)
        for file, (peer, *theirs) in PEERS.items():
            (seconds, peak), (peer_seconds, peer_peak) = race(folder / file, OURS, theirs)
            print(
                f"{file}, {n_rows:,} × 20: {seconds:.2f} s and {peak:.0f} MiB; "
                f"{peer} {peer_seconds:.2f} s and {peer_peak:.0f} MiB; "
                f"ratios {seconds / peer_seconds:.2f} and {peak / peer_peak:.2f}"
            )
        for file, due in LIMIT_CASES.items():
            run("-m", "svmbench", "solve", folder / file, due=due)  # fills Numba's cache
            _, seconds, peak = run("-m", "svmbench", "solve", folder / file, due=due)
            print(f"svmbench solve {file}: {seconds:.1f} s and {peak:.0f} MiB")


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    if sys.argv[2:]:
        write_files(Path(sys.argv[2]), rows)
    else:
        main(rows)
