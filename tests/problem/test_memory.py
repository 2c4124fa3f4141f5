"""The memory guard believes a container's or a job's limit, and not the host's size."""

import subprocess
import sys

import psutil
import pytest

from svmbench import UnsupportedError
from svmbench._problem import memory

V1, V2 = "memory.limit_in_bytes", "memory.max"
NO_V1_LIMIT = 2**63 - 4096


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        pytest.param("0::/", {V2: 1000}, 1000, id="a container"),
        pytest.param(
            "0::/job/step", {f"job/step/{V2}": "max", f"job/{V2}": 1000}, 1000, id="a job's step"
        ),
        pytest.param("0::/a:b/c", {f"a:b/c/{V2}": 500, f"a:b/{V2}": 1000}, 500, id="the tighter"),
        pytest.param("4:memory:/docker/7f\n0::/", {f"memory/{V1}": 1000}, 1000, id="v1 container"),
        pytest.param(
            "5:cpu:/other\n4:hugetlb,memory:/job/step",
            {
                f"memory/job/step/{V1}": NO_V1_LIMIT,
                f"memory/job/{V1}": 1000,
                f"memory/other/{V1}": 10,
            },
            1000,
            id="v1 job",
        ),
        pytest.param("4:memory:/", {f"memory/{V1}": NO_V1_LIMIT}, None, id="v1 with no limit"),
        pytest.param("0::/mine", {f"theirs/{V2}": 1000}, None, id="another group's limit"),
        pytest.param(None, {}, None, id="not Linux"),
    ],
)
def test_the_total_is_the_tightest_limit_above_the_process(tmp_path, membership, files, limit):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    if membership:
        texts["proc/self/cgroup"] = membership
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory.total_bytes(tmp_path) == (limit or psutil.virtual_memory().total)


def test_the_guard_allows_half_of_the_total(monkeypatch):
    monkeypatch.setattr(memory, "total_bytes", lambda: 2e8)
    assert memory.fits(1e8)
    with pytest.raises(UnsupportedError, match=r"may use 0\.1 GB"):
        memory.require_memory(1.1e8, "K", "use less")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_limit_on_address_space_counts_what_is_already_mapped():
    script = """
import psutil, resource
from svmbench._problem.memory import fits

before, (_, hard) = fits(60e6), resource.getrlimit(resource.RLIMIT_AS)
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**8, hard))
print(before, fits(60e6), fits(30e6))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False True\n"
