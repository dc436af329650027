"""What a run gives in each kind of executor, and what travels there."""

import pickle
import re
import sys
import threading
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from conftest import ROOT, STRATEGIES, outputs, run
from places import POLICY, SHORT, first_time, noisy, only, spared

import saltus

cloudpickle.register_pickle_by_value(sys.modules[__name__])
pytest_plugins = ["places"]


def test_a_function_gives_the_bytes_of_a_serial_run(place):
    long = np.linspace(0, 1, 5000)
    cases = [
        (SHORT + "repeats: 2", [3, 2], {}),
        (SHORT + "journal: true retries: 1", [3, 2], {}),
        (SHORT + "open_es { low_rank: 1 } journal: true", long.astype("f"), {}),
        (SHORT + "pgpe { relative: true } repeats: 2", long, {"lower": -long, "upper": 2}),
    ]
    for number, (config, start, more) in enumerate(cases):
        for name, where in (("here", {}), ("there", place)):
            saltus.minimize(
                noisy, start, config, seeded=True, out=f"{name}{number}", **more, **where
            )
        assert outputs(f"there{number}") == outputs(f"here{number}"), config


def test_an_environment_gives_the_bytes_of_a_serial_run(place):
    for number, network in enumerate(["hidden: 4 normalize: true", "hidden: [64, 64]"]):
        here = saltus.train(POLICY % network, "Pendulum-v1", out=f"here{number}")
        there = saltus.train(POLICY % network, "Pendulum-v1", out=f"there{number}", **place)
        assert outputs(f"there{number}") == outputs(f"here{number}")
        assert there.test_fitness == here.test_fitness


@only("threads")
def test_workers_that_draw_their_own_points_do_so_for_every_strategy(place):
    start = {"held": np.ones(3), "w": np.ones((70, 60))}
    frozen = "optimizer { parameter { name: 'held' frozen: true } }"

    def f(p):
        return np.nan if p["w"][0, 0] > 1 else np.square(p["w"] - p["held"][0] / 2).sum()

    for strategy in (one for one in STRATEGIES if "cma_es" not in one):
        here, there = (
            saltus.minimize(f, start, SHORT + strategy + frozen, **at) for at in ({}, place)
        )
        assert there.mean["w"].tobytes() == here.mean["w"].tobytes(), strategy


def test_an_exception_comes_back_as_itself_and_the_executor_lives_on(place):
    class Refusal(Exception):
        def __init__(self, code, why):
            super().__init__(f"{why} ({code})")
            self.code = code

    def f(x):
        raise Refusal(7, "no licence")

    with pytest.raises(Refusal, match="no licence") as caught:
        saltus.minimize(f, [1], SHORT, **place)
    assert caught.value.code == 7
    assert saltus.minimize(spared, [1], SHORT, **place).generations == 4


def test_an_asynchronous_run_overtakes_a_straggler_and_replays(place, tmp_path):
    def f(x, seed):
        if x.tolist() != [3, 2] and first_time(tmp_path / "straggles"):
            while not (tmp_path / "overtaken").exists():
                time.sleep(0.01)
        return noisy(x, seed)

    def release(report):
        if report.generation == 2:
            Path("overtaken").touch()

    config = SHORT + "asynchronous: true"
    first = saltus.minimize(f, [3, 2], config, seeded=True, out="run", callback=release, **place)
    assert first.evaluations == len(first.history) == 33
    Path("replay").mkdir()
    for name in ("config.txtpb", "journal.txt"):
        Path("replay", name).write_bytes(Path("run", name).read_bytes())
    saltus.minimize(lambda x, seed: 1 / 0, [3, 2], seeded=True, out="replay", resume=True)
    assert outputs("replay") == outputs("run")


class Metered(Executor):
    """Counts the tasks and the bytes that go to a pool."""

    def __init__(self, pool):
        self.pool, self.sizes, self._max_workers = pool, [], 2

    def submit(self, fn, *args):
        self.sizes.append(len(pickle.dumps(args)))
        return self.pool.submit(fn, *args)


@only("processes")
def test_a_million_parameters_travel_as_one_distribution_for_each_worker(place):
    pool, marks, table = Metered(place["executor"]), [], np.ones(3_000_000)
    saltus.minimize(
        lambda x: x[0] * table[0],
        np.ones(1_000_000),
        "population: 256 stop { generations: 3 }",
        executor=pool,
        callback=lambda _: marks.append(len(pool.sizes)),
    )
    assert sum(pool.sizes[marks[1] : marks[2]]) < 20e6
    assert sum(size > table.nbytes for size in pool.sizes[marks[0] :]) == 0


@only("processes")
def test_quick_evaluations_travel_in_blocks(place):
    pool = Metered(place["executor"])
    saltus.minimize(
        spared, [1, 2], "open_es {} population: 2000 stop { generations: 5 }", executor=pool
    )
    assert len(pool.sizes) < 500


@only("threads")
def test_threads_need_no_pickle_and_workers_limits_what_is_in_flight(place):
    lock, active, meeting = threading.Lock(), [0], threading.Barrier(2)

    def f(x):
        with lock:
            active.append(active[-1] + 1)
        meeting.wait()
        time.sleep(0.002)
        with lock:
            active.append(active[-1] - 1)
        return spared(x)

    config = SHORT + "open_es {} journal: true"
    result = saltus.minimize(f, [1], config, workers=2, out="run", **place)
    assert max(active) == 2 and 0 < result.busy <= 1


@pytest.mark.parametrize("mode", ["journal", "asynchronous"])
@pytest.mark.parametrize("pool", ["ThreadPoolExecutor", "ProcessPoolExecutor"])
def test_ctrl_c_to_the_whole_group_keeps_what_finished_and_the_pool(pool, mode):
    code = f"""
import concurrent.futures, os, signal, time, saltus
signal.signal(signal.SIGINT, signal.default_int_handler)
def f(x):
    with open('calls', 'a') as file: file.write('x')
    if os.path.getsize('calls') >= 30 and not os.path.exists('pressed'):
        try: os.mkdir('pressed')
        except FileExistsError: return x @ x
        os.killpg(0, signal.SIGINT)
    time.sleep(0.01)
    return x @ x
config = 'open_es {{}} population: 200 {mode}: true stop {{ generations: 1 }}'
with concurrent.futures.{pool}(2) as pool:
    try: saltus.minimize(f, [1.0], config, out='run', executor=pool)
    except KeyboardInterrupt: print(pool.submit(abs, -1).result(), os.path.getsize('calls') < 200)
    saltus.minimize(f, [1.0], config, out='run', executor=pool, resume=True)
print(os.path.getsize('calls'))"""
    assert run(sys.executable, "-c", code, start_new_session=True).stdout == "1 True\n200\n"


def test_the_manuals_samples_run_on_the_clusters(dask_client, ray_executor):
    import ray

    addresses = {
        "DASK_SCHEDULER_ADDRESS": dask_client.scheduler.address,
        "RAY_ADDRESS": ray.get_runtime_context().gcs_address,
    }
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/machines.md").read_text(), re.DOTALL)
    samples = [block for block in blocks if re.search("import ray|from dask", block)]
    assert len(samples) == 2
    for sample in samples:
        run(sys.executable, "-c", sample, env=addresses)


def test_a_function_of_the_main_program_sees_what_a_pools_initializer_sets():
    Path("main.py").write_text("""
import concurrent.futures, multiprocessing, saltus
SHIFT = 0
def start():
    global SHIFT
    SHIFT = 3
def f(x): return (x[0] - SHIFT) ** 2
if __name__ == "__main__":
    with concurrent.futures.ProcessPoolExecutor(2, initializer=start) as pool:
        print(saltus.minimize(f, [1], executor=pool).best.round(3))
        saltus.minimize(lambda x: f(x), [1], "stop { generations: 1 }", executor=pool)""")
    done = run(sys.executable, "main.py")
    assert done.stdout == "[3.]\n" and done.stderr.count("initializer sets") == 1


def test_an_asynchronous_run_keeps_its_best_after_an_exception_and_to_its_workers():
    values = iter([*range(10), -100, 5])
    with pytest.raises(StopIteration):
        saltus.minimize(lambda x: next(values), [1], SHORT + "asynchronous: true", out="run")
    assert "-100" in Path("run/saltus-result.json").read_text()
    assert saltus.minimize(spared, [1], SHORT + "asynchronous: true history: false").history is None

    seats = threading.Semaphore(2)

    def f(x):
        assert seats.acquire(blocking=False)
        time.sleep(0.002)
        seats.release()
        return spared(x)

    with ThreadPoolExecutor(16) as pool:
        config = SHORT + "asynchronous: true repeats: 3"
        assert saltus.minimize(f, [1], config, executor=pool, workers=2, out="r").failures == 0


def test_mistakes_are_refused():
    for options, words in [
        ({"executor": 4}, "must be a concurrent.futures.Executor"),
        ({"executor": ThreadPoolExecutor}, "must be a concurrent.futures.Executor"),
        ({"timeout": 0}, "timeout = 0"),
        ({"executor": ThreadPoolExecutor(), "batch": True}, "set batch to a number"),
    ]:
        with pytest.raises(ValueError, match=words):
            saltus.minimize(spared, [1], **options)
    with pytest.raises(ValueError, match="built-in task"):
        saltus.train(Path("cartpole"), executor=ThreadPoolExecutor())
    with pytest.raises(ValueError, match="is for a function or a command"):
        saltus.train("asynchronous: true", "CartPole-v1")
    assert (
        "call ray.init()"
        in run(sys.executable, "-c", "import saltus; saltus.ray.Executor()", status=1).stderr
    )


def test_importing_saltus_imports_no_optional_library():
    code = "import sys, saltus; print({'dask', 'loky', 'optuna', 'ray', 'scipy'} & {*sys.modules})"
    assert run(sys.executable, "-c", code).stdout == "set()\n"
