"""Workers that are killed, hang, or join late."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import cloudpickle
import clusters
import numpy as np
import pytest
from conftest import outputs
from places import MORTAL, POLICY, first_time, noisy, only, spared

import saltus

cloudpickle.register_pickle_by_value(sys.modules[__name__])
pytest_plugins = ["places"]


@contextmanager
def killer(folder):
    """Kills the worker that began an evaluation last, every second."""
    over, victims = threading.Event(), []

    def kill():
        while not over.wait(1):
            with suppress(FileNotFoundError, ProcessLookupError):
                pid = int((folder / "pids").read_text().split()[-1])
                if pid not in victims:
                    os.kill(pid, signal.SIGKILL)
                    victims.append(pid)

    thread = threading.Thread(target=kill)
    thread.start()
    try:
        yield victims
    finally:
        over.set()
        thread.join()


@only(*MORTAL)
def test_killing_a_worker_every_second_changes_no_byte(place, tmp_path):
    def slow(x, seed):
        with open(tmp_path / "pids", "a") as file:
            print(os.getpid(), file=file)
        time.sleep(0.05)
        return noisy(x, seed)

    with killer(tmp_path) as victims:
        options = {"seeded": True, "out": "there", "callback": lambda _: len(victims) >= 3}
        there = saltus.minimize(slow, [3, 2], "open_es {} population: 8", **options, **place)
    options = {"seeded": True, "callback": lambda now: now.generation == there.generations}
    here = saltus.minimize(noisy, [3, 2], "open_es {} population: 8", out="here", **options)
    assert (there.failures, there.stop_reason) == (0, "observer")
    assert outputs("there")[:2] == outputs("here")[:2]
    assert there.evaluations == here.evaluations


def third_candidate(config):
    engine = saltus.Engine(config, [3.0, 2.0])
    return engine.sample(engine.ask()[2])[0]


@only(*MORTAL)
def test_a_point_that_always_kills_its_worker_fails_alone(place, tmp_path, caplog):
    config = "open_es {} population: 6 stop { generations: 2 }"
    poison = third_candidate(config)

    def deadly(x):
        if x[0] == poison:
            with open(tmp_path / "tries", "a") as file:
                file.write("x")
            os._exit(3)
        return spared(x)

    there = saltus.minimize(deadly, [3.0, 2.0], config + " history: true", **place)
    here = saltus.minimize(lambda x: np.nan if x[0] == poison else spared(x), [3.0, 2.0], config)
    assert (there.failures, there.mean.tolist()) == (1, here.mean.tolist())
    assert "worker was lost" in there.history.causes[2] and "5 tries" in caplog.text
    if "workers" in place:
        assert Path("tries").read_text() == "x" * 5 and "status 3" in there.history.causes[2]


def test_an_evaluation_that_hangs_runs_again_and_fails_if_it_always_does(place, tmp_path):
    config = "open_es {} population: 6 stop { generations: 2 }"
    poison = third_candidate(config)

    def hang_if(condition):
        def f(x):
            while x[0] == poison and condition():
                time.sleep(0.01)
            return spared(x)

        return f

    def once():
        if first_time(tmp_path / "hung"):
            for _ in range(100_000):
                time.sleep(0.01)

    there = saltus.minimize(hang_if(once), [3.0, 2.0], config, timeout=0.3, **place)
    assert there.mean.tolist() == saltus.minimize(spared, [3.0, 2.0], config).mean.tolist()
    config += " history: true"
    always = saltus.minimize(hang_if(lambda: True), [3.0, 2.0], config, timeout=0.2, **place)
    assert always.failures == 1 and "timeout of 0.2 s" in always.history.causes[2]


@only("workers")
def test_an_episode_that_always_kills_its_worker_is_a_failure(place):
    import gymnasium

    class Fragile(gymnasium.Wrapper):
        def reset(self, seed):
            self.seeds.append(seed)
            if seed == self.deadly:
                os._exit(1)
            return self.env.reset(seed=seed)

    def factory(deadly, seeds):
        kind = type("Kind", (Fragile,), {"deadly": deadly, "seeds": seeds})
        return lambda: kind(gymnasium.make("CartPole-v1"))

    config, seeds = (
        POLICY.replace("max_steps", "shared_seeds: false max_steps") % "normalize: true",
        [],
    )
    saltus.train(config, factory(None, seeds))
    assert saltus.train(config, factory(seeds[3], []), **place).failures == 1


def test_a_worker_may_join_a_cluster_that_has_none(tmp_path):
    def meet(x):
        (tmp_path / f"pid{os.getpid()}").touch()
        return spared(x)

    def grow(report):
        if report.generation == 1:
            client.cluster.scale(2)
        return len(list(tmp_path.glob("pid*"))) == 2

    with clusters.dask(0) as client:
        threading.Timer(0.5, client.cluster.scale, [1]).start()
        config = "open_es {} stop { seconds: 600 }"
        result = saltus.minimize(meet, [1], config, executor=client, callback=grow, timeout=60)
    assert (result.stop_reason, result.failures) == ("observer", 0)


@only("processes")
def test_a_worker_that_freezes_is_left_behind_but_a_busy_pool_is_waited_for(
    place, tmp_path, monkeypatch
):
    monkeypatch.setattr("saltus._errand.SILENCE_SECONDS", 0.1)
    config = "open_es {} population: 4 stop { generations: 2 }"
    expected = saltus.minimize(spared, [3.0, 2.0], config).mean.tolist()

    def f(x):
        with open(tmp_path / "calls", "a") as file:
            file.write("x")
        if (tmp_path / "freeze").exists() and first_time(tmp_path / "frozen"):
            (tmp_path / "frozen").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGSTOP)
        return spared(x)

    saltus.minimize(spared, [3.0, 2.0], config, **place)
    for _ in range(2):
        place["executor"].submit(time.sleep, 3)
    assert saltus.minimize(f, [3.0, 2.0], config, timeout=1, **place).mean.tolist() == expected
    assert Path("calls").stat().st_size == 8
    Path("freeze").touch()
    try:
        assert saltus.minimize(f, [3.0, 2.0], config, timeout=1, **place).mean.tolist() == expected
    finally:
        os.kill(int(Path("frozen").read_text()), signal.SIGCONT)


class Crowded(Executor):
    """A task that gives 666 loses every task that is under way, as a worker with threads would."""

    def __init__(self, threads):
        self.threads, self.crashes, self._max_workers = threads, 0, 4

    def submit(self, fn, *args):
        def run():
            crashes, reply = self.crashes, fn(*args)
            self.crashes += getattr(reply, "result", None) == [666]
            if self.crashes != crashes:
                raise ConnectionError
            return reply

        return self.threads.submit(run)


@pytest.mark.parametrize("mode", ["journal", "asynchronous"])
def test_a_deadly_point_takes_no_neighbour_with_it(mode):
    config = "open_es {} population: 8 stop { generations: 2 }"
    poison = third_candidate(config)

    def f(x):
        time.sleep(0.02)
        return 666.0 if x[0] == poison else spared(x)

    with ThreadPoolExecutor(4) as threads:
        options = {"executor": Crowded(threads), "out": "run"}
        assert saltus.minimize(f, [3.0, 2.0], f"{config} {mode}: true", **options).failures == 1


def test_an_executor_that_can_run_nothing_is_an_error():
    class Hollow(ThreadPoolExecutor):
        def submit(self, *_):
            return super().submit(__import__, "no_saltus_here")

    with Hollow(1) as pool, pytest.raises(RuntimeError, match=r"run no task.*no_saltus_here"):
        saltus.minimize(spared, [1], executor=pool)
