"""The benchmark's ranks in Python. The argument names one, which prints its seconds after "= "."""

import shutil
import sys
import tempfile
import time
import warnings

import belay
import numpy as np


def timed(action, *arguments, **options):
    before = time.monotonic()
    result = action(*arguments, **options)
    return time.monotonic() - before, result


def capture():
    job, state, random = belay.attach(), np.empty(64 << 20), np.random.default_rng()
    job.protect("state", state)
    for step in range(5):
        random.random(out=state)
        print("=", timed(job.checkpoint, step)[0])
        job.wait()


def state_dict():
    """1 GiB, in the shapes of a transformer's layers."""
    import torch
    import torch.distributed.checkpoint as dcp

    warnings.simplefilter("ignore")
    shapes = [(3072, 1024), (3072,), (1024, 1024), (1024,), (4096, 1024), (4096,), (1024, 4096), (1024,)]
    state = {f"{layer}.{at}": torch.rand(shape) for layer in range(21) for at, shape in enumerate(shapes)}
    state["embedding"] = torch.rand(3907, 1024)
    job = belay.attach()
    job.prepare(state)
    for step in range(3):
        for tensor in state.values():
            tensor.uniform_()
        ours, _ = timed(job.save, state, step)
        job.wait()
        with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
            pickled, _ = timed(torch.save, state, file.name)
        staged, future = timed(dcp.async_save, state, checkpoint_id="dcp", no_dist=True)
        future.result()
        shutil.rmtree("dcp")
        print("=", ours, pickled, staged)


def mover():
    """It begins when it gets a line, so that its own start is in no time."""
    state = np.random.default_rng().random(int(sys.argv[2]) // 8)
    print("ready", flush=True)
    sys.stdin.readline()
    job = belay.attach()
    job.protect("state", state)
    step = job.restore() or 0
    print("=", time.monotonic(), flush=True)
    while True:
        job.safepoint(step := step + 1)
        time.sleep(0.001)


{"capture": capture, "state-dict": state_dict, "mover": mover}[sys.argv[1]]()
