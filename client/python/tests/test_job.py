import array
import json
import signal
from collections import OrderedDict

import belay
import numpy as np
import pytest
from conftest import command, launch, start, until


def save_and_load(state):
    with belay.attach() as job:
        assert job.load() is None
        job.save(state, 7)
        job.wait()
    with belay.attach() as job:
        loaded = job.load()
        assert job.step == 7
        return loaded


def test_plain_values_come_back_as_they_were():
    state = {
        "numbers": [0, -(2**80), 0.1, float("inf"), 1 + 2j, True, None],
        3: ("text é\0\ud800", b"", b"\0bytes", bytearray(b"more"), ["ref", 0]),
        (1, "key"): OrderedDict(b={1}, a=frozenset("x")),
    }
    assert repr(save_and_load(state)) == repr(state)


def test_arrays_keep_their_type_shape_and_ties():
    grid = np.arange(600_000.0).reshape(600, 1000)
    arrays = [
        grid,
        grid.T,
        grid[::2, ::3],
        np.zeros((0, 3), np.int8),
        np.array(5, ">i2"),
        np.float32(0.5),
        np.str_(""),
        np.array(["2027-01-01"], "datetime64[D]"),
        np.array([(1, [2.0, 3.0])], np.dtype([("a", "i1"), ("b", "f8", (2,))], align=True)),
        np.frombuffer(b"readonly", np.uint8),
    ]
    loaded = save_and_load({"x" * 300: arrays, "tied": grid})
    for before, after in zip(arrays, loaded["x" * 300], strict=True):
        assert type(after) is type(before)
        np.testing.assert_array_equal(after, before, strict=True)
    assert loaded["tied"] is loaded["x" * 300][0]


@pytest.mark.parametrize("value", [object(), np.array([object()]), np.ma.array([1]), print])
def test_what_would_need_pickling_is_refused_by_its_path(value):
    with belay.attach() as job, pytest.raises(TypeError, match="state/outer/1"):
        job.save({"outer": [0, value]})


def test_buffers_are_filled_in_place():
    with belay.attach() as job:
        job.protect("grid", np.arange(1000.0))
        job.protect("words", array.array("i", [1, 2, 3]))
        assert job.restore() is None
        job.checkpoint(4)
    grid, words = np.zeros(1000), array.array("i", [0, 0, 0])
    with belay.attach() as job:
        with pytest.raises(ValueError, match="contiguous"):
            job.protect("grid", grid[::2])
        job.protect("grid", grid[:10])
        with pytest.raises(belay.Mismatch, match="grid"):
            job.restore()
        job.protect("grid", grid)
        job.protect("words", words)
        assert job.restore() == 4
    assert grid[999] == 999
    assert list(words) == [1, 2, 3]


def test_shared_state_is_saved_once_and_loads_at_any_rank_count(name):
    prelude = "import belay, numpy as np; job = belay.attach()\n"
    launch(2, prelude + "job.save({'w': belay.shared(np.ones(1 << 18)), 'own': job.rank}, 3); job.wait()")
    assert json.loads(command("ls", name, "--json"))[0]["bytes"] < 1.1 * (8 << 18)

    show = "print(job.step, state['w'].sum(), state['own'])"
    assert launch(2, prelude + "state = job.load();" + show) == ["3 262144.0 0", "3 262144.0 1"]
    assert launch(3, prelude + "state = job.load(rank=job.rank % 2);" + show)[2] == "3 262144.0 0"
    with belay.attach() as job:
        with pytest.raises(belay.Mismatch, match="state/own is not shared"):
            job.load()
        job.save(belay.shared([1, 2]), 4)
    assert launch(2, prelude + "print(job.load())") == ["[1, 2]"] * 2


def test_a_damaged_checkpoint_gives_way_to_the_one_before(name, home):
    packs = home / "store/jobs" / name / "packs"
    with belay.attach() as job:
        for step in (1, 2):
            older = set(packs.glob("*.pack"))
            job.save({"data": np.full(step << 18, float(step))}, step)
            job.wait()
    until(lambda: name not in json.loads(command("status", "--json"))["nodes"][0]["jobs"])
    (pack,) = set(packs.glob("*.pack")) - older
    with pack.open("r+b") as file:
        file.seek(100_000)
        file.write(b"rot")
    with belay.attach() as job:
        np.testing.assert_array_equal(job.load()["data"], np.ones(1 << 18))
        assert job.step == 1


LOOP = """
import belay, itertools, time
job = belay.attach(stop_on_sigterm=True)
while True:
    print("from", job.load())
    try:
        for step in itertools.count(job.step):
            if job.due(step):
                job.save(step)
            time.sleep(0.005)
    except belay.Restart:
        pass
"""


def test_a_loop_answers_rest_rolls_back_and_stops_on_sigterm(name):
    with start(LOOP) as rank:
        assert rank.stdout.readline() == "from None\n"
        step = json.loads(command("checkpoint", name, "--json"))["step"]
        command("restart", name)
        assert rank.stdout.readline() == f"from {step}\n"
        rank.send_signal(signal.SIGTERM)
        assert rank.wait(90) == belay.EXIT_STOPPED
    with belay.attach() as job:
        assert job.load() == job.step >= step
