"""What every command shares: help, exit codes and one-line errors."""

import os
import subprocess
import sys
from importlib import metadata

import pytest

from svmbench import _recipe
from svmbench._registry import solver_names
from svmbench.datasets import catalogue

COMMANDS = ("run", "solve", "check", "certify", "report", "list")


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("arguments", [["--help"], ["solve", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    ran = python("-X", "importtime", "-m", "svmbench", *arguments)
    assert (ran.returncode, ran.stdout[:15]) == (0, "Usage: svmbench")
    assert "typer" in ran.stderr
    assert "numpy" not in ran.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(svmbench_command, command):
    overview, own = svmbench_command(), svmbench_command(command, "-h")
    assert (overview.code, own.code) == (0, 0)
    assert f"\n  {command} " in overview.out
    assert f"svmbench {command}" in own.out
    assert "completion" not in overview.out + own.out


def test_version(svmbench_command):
    assert svmbench_command("--version") == (0, f"svmbench {metadata.version('svmbench')}\n", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["slove"], "solve"),
        (["solve"], "DATA"),
        (["solve", "irs"], "did you mean iris?"),
        (["solve", "[/red]\x1b[2J.csv"], "[/red]\\x1b[2J.csv"),
        (["report", "nowhere"], "nowhere"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(svmbench_command, arguments, cause):
    ran = svmbench_command(*arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("x,label\n1,0\nnan,1\n2,1\n", "--missing drop"),
        ("x,label\n1,1\n2,1\n", "one"),
        ("x,label\n1,0\n2,1,3\n3,1\n4,0\n5,1\n", "line 3"),
        ("x,label\n", "no "),
    ],
)
def test_bad_data_is_one_line_and_exit_2(svmbench_command, tmp_path, rows, cause):
    (tmp_path / "bad.csv").write_text(rows)
    ran = svmbench_command("solve", tmp_path / "bad.csv")
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


@pytest.fixture
def fail_with(svmbench_command, monkeypatch):
    def run(error):
        def fail(_):
            raise error

        monkeypatch.setattr(_recipe, "prepare", fail)
        return svmbench_command("solve", "iris")

    return run


def test_ctrl_c_exits_130(fail_with):
    assert fail_with(KeyboardInterrupt()).code == 130


def test_a_system_error_names_its_file(fail_with):
    ran = fail_with(PermissionError(13, "Permission denied", "data.csv"))
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert "data.csv: Permission denied" in ran.err


def test_a_fault_of_ours_is_not_passed_off_as_bad_input(fail_with):
    with pytest.raises(ZeroDivisionError):
        fail_with(ZeroDivisionError())


def test_list_names_everything(svmbench_command):
    ran = svmbench_command("list")
    listed = {line.split()[0] for line in ran.out.splitlines() if line.strip()}
    assert ran.code == 0
    assert listed >= {*solver_names(installed_only=False), "quick", "standard", "large"}
    assert listed >= {entry.name for entry in catalogue()}
