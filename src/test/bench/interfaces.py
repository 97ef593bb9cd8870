"""Times each interface beside its peer or floor. With no group named, it runs all and rewrites the performance page."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from report import Row, write
from rig import BELAY, PROGRAMS, PROJECT, Rig, figures, until

MIB = 1 << 20
HERE = Path(__file__).resolve().parent
PEERS = {name.lower(): name for name in ("VeloC", "SCR") if os.environ.get(f"{name.upper()}_INSTALL")}


class Shape(NamedTuple):
    name: str
    ranks: int
    size: int
    regions: int = 1
    stride: int = 1


USUAL = Shape("2 x 512 MiB", 2, 512 * MIB)


def apis(rig):
    """Each call of a solver, through each of the three C interfaces."""
    variants = ["belay", "belay-veloc", "belay-scr", "file", *PEERS]
    found = {variant: rig.solve(variant, USUAL, ["each", "restore"], passes=6) for variant in variants}
    targets = {"veloc": (0.2, 0.5, None), "scr": (1, 0.5, 1)}
    for at, what in enumerate(("blocked", "until durable", "restore from memory")):
        times = {variant: (each + restore)[at] for variant, (each, restore) in found.items()}
        floor = ("`write`", "`write`, `fsync`", "a cached `read`")[at]
        yield Row(f"C, {what}", times["belay"], floor, times["file"], 1.25 if at == 1 else None)
        for peer, name in PEERS.items():
            yield Row(f"C, {what}", times["belay"], name, times[peer], targets[peer][at] if at else None)
            yield Row(
                f"{name}'s API, {what}",
                times[f"belay-{peer}"],
                name,
                times[peer],
                targets[peer][at] if at < 1 or (at, peer) == (1, "scr") else None,
            )


def solver(rig):
    """The wall time that three checkpoints add to a solver that keeps both cores busy."""
    alone = rig.solve("file", USUAL, ["none"], passes=30)[0][0]
    added = {variant: rig.solve(variant, USUAL, ["solve"], passes=30)[0][0] - alone for variant in ["belay", *PEERS]}
    for peer, name in PEERS.items():
        yield Row(f"Added to {alone:.0f} s of solving", added["belay"], name, added[peer], 0.5)


def shapes(rig):
    for shape in (
        Shape("1 x 4 KiB", 1, 4096),
        Shape("64 x 4 MiB", 64, 4 * MIB),
        Shape("2 x 128 MiB in 10,000 regions", 2, 128 * MIB, regions=10_000),
        Shape("2 x 256 MiB, a word in each 256 KiB changed", 2, 256 * MIB, stride=32768),
        Shape("1 x 8 GiB, over the pool", 1, 8192 * MIB),
    ):
        rounds = 1 if shape.size > 1024 * MIB else 5 if shape.size > 4096 else 201
        ours, floor = (rig.solve(variant, shape, ["each"], rounds)[0] for variant in ("belay", "file"))
        yield Row(f"{shape.name}: blocked", ours[0], "`write`", floor[0])
        yield Row(f"{shape.name}: until durable", ours[1], "`write`, `fsync`", floor[1])
    ours, floor = (rig.solve(variant, Shape("", 2, 16 * MIB), ["solve"], 50)[0][0] for variant in ("belay", "file"))
    yield Row("2 x 16 MiB: 50 back to back, each durable", ours, "`write`, `fsync`", floor)


def languages(rig):
    in_c = rig.solve("belay", Shape("", 1, 512 * MIB), ["each"], 5, passes=4)[0][0]
    java = Path(os.environ["JAVA_HOME"]) / "bin/java"
    jar = PROJECT / "target/belay/lib/java/belay-client.jar"
    for language, command in {
        "Java": [java, "--enable-native-access=ALL-UNNAMED", "-cp", jar, HERE / "Capture.java"],
        "Python": [sys.executable, HERE / "ranks.py", "capture"],
        "Fortran": [PROGRAMS / "capture"],
    }.items():
        with rig.job() as (name, work, _):
            blocked = median(line[0] for line in figures(rig.run(name, work, *command)))
        yield Row(f"{language}, 1 x 512 MiB: blocked", blocked, "C", in_c, 1.1)
    with rig.job() as (name, work, _):
        rounds = figures(rig.run(name, work, sys.executable, HERE / "ranks.py", "state-dict"))
    ours, pickled, staged = map(median, zip(*rounds, strict=True))
    yield Row("A state dict of 1 GiB: blocked", ours, "`torch.save` to tmpfs", pickled, 0.2)
    yield Row("A state dict of 1 GiB: blocked", ours, "`async_save`", staged, 0.5)


class Mover:
    def __init__(self, rig, name, node, size, **variables):
        line = [sys.executable, HERE / "ranks.py", "mover", str(size)]
        self.process = subprocess.Popen(
            line,
            env=rig.variables(node, BELAY_JOB=name, **variables),
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.process.stdout.readline()

    def begin(self):
        print(file=self.process.stdin, flush=True)
        return self

    def resumed_at(self):
        return figures(self.process.stdout.readline())[0][0]


def move(rig, migrating):
    """From the request until the rank runs on the other node. The first node lets go of a stopped job at once."""
    with rig.job() as (name, _, _):
        rig.rest("POST", "jobs", {"name": name, "replicas": 0})
        old = Mover(rig, name, "other", 1024 * MIB).begin()
        new = Mover(rig, name, "head", 1024 * MIB, BELAY_SPARE=str(int(migrating)))
        old.resumed_at()
        if migrating:
            new.begin()
            until(lambda: rig.rest("GET", f"jobs/{name}")["spares"])
        time.sleep(2)
        start = time.monotonic()
        if migrating:
            rig.rest("POST", f"jobs/{name}/migrations", {"from": "other"})
        else:
            rig.rest("POST", f"jobs/{name}/checkpoints", {"then": "stop"})
            rig.rest("POST", "nodes/other/drain", {"ranks": "keep"})
            old.process.wait()
            until(lambda: rig.rest("GET", "nodes/other")["state"] == "drained")
            new.begin()
        seconds = new.resumed_at() - start
        rig.rest("DELETE", "nodes/other/drain")
        new.process.kill()
        return seconds


def migration(rig):
    with rig.server("other", "--coordinator", rig.read("url")) as other:
        moved, stopped = map(median, zip(*((move(rig, True), move(rig, False)) for _ in range(3)), strict=True))
        other.terminate()
        other.wait()
    yield Row("Migration of 1 GiB", moved, "stop, flush and restart", stopped, 0.5)


def timed(action):
    before = time.monotonic()
    action()
    return time.monotonic() - before


def operators(rig):
    with rig.job() as (name, work, _):
        rank = Mover(rig, name, "head", 4096).begin()
        rank.resumed_at()

        def by_rest():
            epoch = rig.rest("POST", f"jobs/{name}/checkpoints")["epoch"]
            rig.rest("GET", f"jobs/{name}/checkpoints/{epoch}?wait=durable")

        def command(*words):
            return median(timed(lambda: rig.run(name, work, *words)) for _ in range(7))

        rest = median(timed(by_rest) for _ in range(51))
        yield Row("`belay status`", command(BELAY, "status"), "the limit", 0.3, 1)
        yield Row("`belay checkpoint` of 4 KiB", command(BELAY, "checkpoint", name), "REST", rest)
        rank.process.kill()
    with rig.job() as (name, work, _):
        rig.run(name, work, "sh", "-c", "head -c 1G /dev/urandom >data && sync")
        for what, ours, beside, theirs in (
            ("`belay put` of 1 GiB", [BELAY, "put", name, "data"], "`cp`, `sync`", ["sh", "-c", "cp data 1 && sync 1"]),
            ("`belay get` of 1 GiB", [BELAY, "get", name, "--to", "2"], "`cp`", ["cp", "data", "3"]),
        ):
            times = [timed(lambda line=line: rig.run(name, work, *line)) for line in (ours, theirs)]
            yield Row(what, times[0], beside, times[1])


GROUPS = {group.__name__: group for group in (apis, solver, shapes, languages, migration, operators)}

if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, (rig := Rig(Path(folder))).server("head"):
        for group in sys.argv[1:] or GROUPS:
            for row in GROUPS[group](rig):
                print(row, flush=True)
                rows.append(row)
    if len(sys.argv) == 1:
        write(rows, PROJECT / "docs/performance.md")
