"""Write the files in this folder: our generated data, and what the real programs learn from it.

Needs svm-train and liblinear-train. The committed models are from LIBSVM 3.24 and LIBLINEAR 2.30.
"""

import subprocess
from pathlib import Path

import numpy as np

from svmbench import datasets

HERE = Path(__file__).parent
LIBSVM, LIBLINEAR = "svm-train -q -e 1e-9", "liblinear-train -q -e 1e-9"
MODELS = {
    "high_first.libsvm": f"{LIBSVM} -t 0 high_first.svm",
    "low_first.libsvm": f"{LIBSVM} -t 0 low_first.svm",
    "gaussian.libsvm": f"{LIBSVM} -g 0.3 -c 4 -b 1 low_first.svm",
    "polynomial.libsvm": f"{LIBSVM} -t 1 -d 2 -r 0.5 high_first.svm",
    "loose.libsvm": f"{LIBSVM} -t 0 -e 0.5 high_first.svm",
    "nu.libsvm": f"{LIBSVM} -s 1 -n 0.5 high_first.svm",
    "weighted.libsvm": f"{LIBSVM} -t 0 -w2 3 high_first.svm",
    "sigmoid.libsvm": f"{LIBSVM} -t 3 high_first.svm",
    "one_class.libsvm": f"{LIBSVM} -s 2 -n 0.2 high_first.svm",
    "regression.libsvm": f"{LIBSVM} -s 3 -c 2 -p 0.25 wave.svm",
    "high_first.liblinear": f"{LIBLINEAR} -s 3 -B 1 high_first.svm",
    "low_first.liblinear": f"{LIBLINEAR} -s 3 -B 1 low_first.svm",
    "large_bias.liblinear": f"{LIBLINEAR} -s 3 -B 5 -c 0.1 low_first.svm",
    "default.liblinear": "liblinear-train -q low_first.svm",
    "logistic.liblinear": "liblinear-train -q -s 0 low_first.svm",
    "crammer_singer.liblinear": f"{LIBLINEAR} -s 4 -B 1 -c 0.5 low_first.svm",
    "regression.liblinear": f"{LIBLINEAR} -s 13 -B 1 wave.svm",
}


def write(name, X, y):
    rows = (" ".join(f"{j}:{value:.12g}" for j, value in enumerate(x, 1)) for x in X)
    (HERE / name).write_text("".join(f"{a:.12g} {b}\n" for a, b in zip(y, rows, strict=True)))


if __name__ == "__main__":
    blobs = datasets.load("blobs", size=40, n_features=3)
    # Rows 0 to 3 come again with the other label. The libraries list labels as they meet them,
    # except −1 and 1, so these are 2 and 7.
    X = np.vstack([blobs.X, blobs.X[:4]]) + 1.0
    y = np.where(np.append(blobs.y, -blobs.y[:4]) > 0, 7, 2)
    for name, first in (("high_first.svm", 7), ("low_first.svm", 2)):
        order = np.roll(np.arange(len(y)), -np.argmax(y == first))
        write(name, X[order], y[order])
    wave = datasets.load("wave", task="regression", size=30)
    write("wave.svm", np.vstack([wave.X, wave.X[:4]]), np.append(wave.y, wave.y[:4] + 1))
    for name, command in MODELS.items():
        subprocess.run([*command.split(), name], cwd=HERE, check=True)
