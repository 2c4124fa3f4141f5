from dataclasses import replace

from .fabricated import cell, rows_of, unanswered

GAUSSIAN = {"kernel": "gaussian", "kernel_gamma": 0.05, "tol": 1e-4}


def test_each_set_and_the_geometric_mean_with_memory():
    records = [cell("smo", 1.0, dataset=name, peak_memory_mb=12.0) for name in "ab"]
    records += [cell("libsvm", 2.0, dataset="a", peak_memory_mb=210.0)]
    records += [cell("libsvm", 8.0, dataset="b")]
    a, b, mean = rows_of(records, "speedups")
    assert [row["speed-up"] for row in (a, b, mean)] == ["2.0×", "8.0×", "4.0×"]
    assert (a["our MiB"], a["peer's MiB"], mean["problem"]) == ("12", "210", "geometric mean")


def test_a_peer_that_never_certified_gives_its_best_gap_and_no_ratio():
    records = [cell("smo", 1.0, dataset=name) for name in "abcd"]
    records += [
        cell("libsvm", 3.0, dataset="a"),
        cell("libsvm", 50.0, dataset="b", status="inaccurate", relative_gap=2e-6),
        unanswered("time_limit", "libsvm", dataset="c", seconds=20.0),
        unanswered("time_limit", "libsvm", dataset="d", seconds=20.0),
        cell("libsvm", 7.0, dataset="d", tol=1e-2),
    ]
    _, *missed, mean = rows_of(records, "speedups")
    assert [(row["speed-up"], row["peer's time"]) for row in missed] == [
        ("no ratio", "missed: gap 2.0e-6 in 50 s"),
        ("no ratio", "timed out at 20 s"),
        ("no ratio", "timed out: gap 5.0e-3 in 7.0 s"),
    ]
    assert (mean["problem"], mean["speed-up"]) == ("geometric mean, 1 of 4", "3.0×")
    (summary,) = rows_of(records, "speedup-summary")
    assert (summary["mean"], summary["peer missed"]) == ("3.0×", "3")


def test_a_search_that_found_nothing_gives_its_gap_and_no_time():
    nearest = cell("libsvm", status="time_limit", relative_gap=2e-6)
    (row,) = rows_of([cell("smo"), replace(nearest, seconds=None, repeats=0)], "speedups")
    assert row["peer's time"] == "timed out: gap 2.0e-6 in the search"


def test_our_fastest_is_the_fastest_that_was_certified():
    records = [
        cell("subgradient", 0.1, tol=1e-4, status="inaccurate"),
        cell("mine.py", 0.1, tol=1e-4),
        cell("smo", 4.0, tol=1e-4),
        cell("interior-point", 2.0, tol=1e-4),
        cell("liblinear", 1.0, tol=1e-4),
    ]
    (row,) = rows_of(records, "speedups")
    assert (row["ours"], row["speed-up"]) == ("interior-point", "0.50×")


def test_two_threads_are_set_against_one_on_the_same_machine_only():
    records = [cell("smo", 3.0, **GAUSSIAN), cell("smo", 2.0, threads=2, **GAUSSIAN)]
    records.append(cell("smo", 0.1, threads=2, hardware="Z", **GAUSSIAN))
    (row,) = rows_of(records, "speedups")
    assert "smo on 2 threads / 1" in row["group"] and row["speed-up"] == "1.5×"


def test_the_large_suite_prints_its_ratios_and_every_cell_s_memory(printed):
    million = {"n_samples": 10**6}
    records = [
        cell("interior-point", 2.0, tol=1e-8, **million),
        cell("liblinear", 24.0, tol=1e-4, **million),
        cell("smo", dataset="sparse", n_samples=10**5, peak_memory_mb=4321.0),
    ]
    output = printed(records)
    assert "gap 1e-8 (liblinear: 1e-4): our fastest / liblinear" in output
    assert "12×" in output and "4,321" in output
