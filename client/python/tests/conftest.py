"""A server of the distribution that BELAY_DIST names, for all tests."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

BELAY = Path(os.environ["BELAY_DIST"]) / "bin/belay"
_numbers = itertools.count()


def until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def command(*arguments):
    return subprocess.run([BELAY, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def start(script, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    return subprocess.Popen([sys.executable, "-uc", script], env=environment, stdout=subprocess.PIPE, text=True)


def launch(ranks, script):
    """What each rank of a launch has printed."""
    processes = [start(script, RANK=rank, WORLD_SIZE=ranks) for rank in range(ranks)]
    outputs = [process.communicate(timeout=90)[0].strip() for process in processes]
    assert [process.returncode for process in processes] == [0] * ranks
    return outputs


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("BELAY_")]:
        del os.environ[name]
    os.environ["BELAY_HOME"] = str(path)
    with subprocess.Popen([BELAY, "server", "--port", "0", "--fabric", "sockets", "--belay.linger=0s"]) as server:
        try:
            until(lambda: server.poll() is not None or (path / "url").exists())
            yield path
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def name(monkeypatch):
    monkeypatch.setenv("BELAY_JOB", f"job-{next(_numbers)}")
    return os.environ["BELAY_JOB"]
