"""The hardware and the library versions that a record names. Never the host's name."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import psutil

EVERY_SOLVER = ("svmbench", "numpy", "scipy", "numba")


@cache
def hardware() -> str:
    return f"{_processor()}, {psutil.cpu_count()} cores, {platform.system()} {platform.machine()}"


@cache
def versions(packages: tuple[str, ...]) -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in (*EVERY_SOLVER, *packages):
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _processor() -> str:
    """`platform.processor()` names only the architecture on Linux and macOS."""
    names = []
    with suppress(OSError):
        if sys.platform == "darwin":
            names = [subprocess.getoutput("/usr/sbin/sysctl -n machdep.cpu.brand_string")]
        else:
            names = re.findall(
                r"(?:model name|CPU part)\s*:(.+)", Path("/proc/cpuinfo").read_text()
            )
    return " ".join((names[0] if names else platform.processor()).split()) or "unknown processor"
