"""Starting a solver's process takes a second, so the studies in these tests share one worker."""

import time
from contextlib import nullcontext

import psutil
import pytest

from svmbench._harness import Progress, Worker, comparison, plan, running


class Notices(Progress):
    def __init__(self):
        self.texts, self.measured = [], []

    def notice(self, text):
        self.texts.append(text)

    def recorded(self, record):
        self.measured.append(record)


@pytest.fixture(scope="session")
def long_lived_worker():
    with Worker() as worker:
        yield worker


@pytest.fixture
def shared_worker(long_lived_worker, monkeypatch):
    for module in (comparison, plan, running):
        monkeypatch.setattr(module, "Worker", lambda *_: nullcontext(long_lived_worker))
    return long_lived_worker


@pytest.fixture
def notices():
    return Notices()


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        end = time.monotonic() + 600  # only a hang meets this; a solver that hangs takes an hour
        while not condition():
            assert time.monotonic() < end, "the condition never held"
            time.sleep(0.02)

    return wait


@pytest.fixture(scope="session")
def have_ended():
    def ended(processes):
        for process in processes:
            try:
                if process.status() != psutil.STATUS_ZOMBIE:
                    return False
            except psutil.NoSuchProcess:
                pass
        return True

    return ended
