"""Servers and launches for the benchmark, all in one scratch folder."""

import itertools
import json
import os
import shutil
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[3]
BELAY = PROJECT / "target/belay/bin/belay"
PROGRAMS = PROJECT / "src/test/target/programs"
_numbers = itertools.count()


def until(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.005)
    return result


def figures(output):
    return [[float(word) for word in line.split()[1:]] for line in output.splitlines() if line.startswith("= ")]


class Rig:
    def __init__(self, folder):
        self.folder = folder

    @contextmanager
    def server(self, node, *options):
        """The node "head" has the coordinator too."""
        home = self.folder / node
        line = [
            BELAY,
            "server",
            "--port=0",
            "--fabric=sockets",
            "--node",
            node,
            "--store",
            self.folder / "store",
            *options,
        ]
        variables = {"BELAY_HOME": str(home)} if node == "head" else self.variables(node)
        with subprocess.Popen(line, env={**os.environ, **variables}, stdout=subprocess.DEVNULL) as server:
            try:
                until((home / "url").exists)
                yield server
            finally:
                server.kill()

    def read(self, name):
        return (self.folder / "head" / name).read_text().strip()

    def variables(self, node="head", **more):
        return {**os.environ, "BELAY_HOME": str(self.folder / node), "BELAY_TOKEN": self.read("token"), **more}

    def rest(self, method, path, body=None):
        headers = {"Authorization": "Bearer " + self.read("token"), "Content-Type": "application/json"}
        request = urllib.request.Request(
            f"{self.read('url')}/api/v1/{path}", body and json.dumps(body).encode(), headers, method=method
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.loads(answer.read() or "null")

    @contextmanager
    def job(self):
        """A name and a working folder, which leave nothing behind, and the disk idle."""
        name = f"job-{next(_numbers)}"
        work, cache = self.folder / name, Path("/dev/shm") / name
        work.mkdir()
        cache.mkdir()
        try:
            yield name, work, cache
        finally:
            for job in self.rest("GET", "jobs"):
                until(lambda job=job: not self.rest("GET", f"jobs/{job['name']}")["attached"])
                self.rest("DELETE", f"jobs/{job['name']}")
            shutil.rmtree(work)
            shutil.rmtree(cache)
            os.sync()

    def run(self, name, work, *command, **variables):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=work,
            env=self.variables(BELAY_JOB=name, **variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout[-3000:]}")
        return done.stdout

    def solve(self, variant, shape, modes, rounds=3, passes=0):
        """The figures of each mode, one launch after another."""
        with self.job() as (name, work, cache):
            (work / "veloc.cfg").write_text(
                f"mode = async\nscratch = {cache}\npersistent = {work}\nscratch_versions = 1\nmax_versions = 3\n"
            )
            # One copy in memory, and every checkpoint flushed in the background, as Belay has it on one node.
            settings = dict(
                SCR_CACHE_BASE=cache,
                SCR_CNTL_BASE=cache,
                SCR_JOB_ID="1",
                SCR_USER_NAME="bench",
                SCR_CACHE_BYPASS="0",
                SCR_COPY_TYPE="SINGLE",
                SCR_FLUSH="1",
                SCR_FLUSH_ASYNC="1",
                SCR_FLUSH_TYPE="PTHREAD",
                SCR_PREFIX_SIZE="3",
            )
            backend = (
                'rm -f /dev/shm/veloc*; "$VELOC_BIN/veloc-backend" veloc.cfg --disable-ec </dev/null &>/dev/null; '
            )
            settings["VELOC_BIN"] = os.environ.get("VELOC_INSTALL", "") + "/bin"
            launch = [
                "unshare",
                "--pid",
                "--fork",
                "--kill-child",
                "--mount-proc",
                "bash",
                "-c",
                (backend if variant == "veloc" else "") + '"$@"',
                "bash",
                "mpiexec.hydra",
                "-launcher",
                "fork",
                "-hosts",
                "localhost",
                "-n",
                shape.ranks,
                PROGRAMS / f"solver-{variant}",
            ]
            return [
                figures(
                    self.run(
                        name,
                        work,
                        *launch,
                        mode,
                        shape.size,
                        shape.regions,
                        rounds,
                        shape.stride,
                        passes,
                        work,
                        **settings,
                    )
                )[0]
                for mode in modes
            ]
