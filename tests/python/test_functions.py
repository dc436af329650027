import json
import logging
import math
import os
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import MODES, STRATEGIES, outputs
from conftest import saltus as program

import saltus

SHORT = "population: 12 stop { generations: 5 } "


def sphere(x):
    return float(np.sum(np.square(x, dtype=float)))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_python_and_the_program_give_the_same_bytes(strategy):
    # In one dimension, no order of summing can make the fitness values differ.
    config = strategy + SHORT
    Path("c.txtpb").write_text(config + "task { function { dimension: 1 } }")
    program("train", "c.txtpb", "--out", "cc")
    exact = "cma_es" in strategy
    start = np.ones(1, float if exact else np.float32)
    result = saltus.minimize(sphere, start, config, out="py")
    assert outputs("py") == outputs("cc")
    assert (result.stop_reason, result.generations) == ("generations", 5)
    assert strategy in MODES or result.evaluations == 60 + exact
    assert sphere(result.best) == result.best_fitness

    engine = saltus.Engine(config + "goal: MINIMIZE", start)
    while not engine.stopped():
        for ticket in engine.ask():
            engine.tell(ticket, sphere(engine.sample(ticket)))
        engine.update()
    # A run scores the start in a generation of its own, which a surrogate's engine does not.
    assert "surrogate" in strategy or engine.mean() == result.mean


def test_batches_workers_and_the_goal_do_not_change_the_result():
    start = np.linspace(-1, 1, 40).reshape(5, 8)
    plain = saltus.minimize(lambda x: x[0, 0] ** 2 + x[4, 7], start, SHORT)
    assert (plain.mean.shape, plain.mean.dtype) == ((5, 8), np.float64)
    sizes = []

    def batch(x):
        sizes.append(len(x))
        return x[:, 0, 0] ** 2 + x[:, 4, 7]

    for result in [
        saltus.minimize(batch, start, SHORT, batch=True),
        saltus.minimize(batch, start, SHORT, batch=5),
        saltus.minimize(batch, start, SHORT, batch=5, workers=2),
        saltus.minimize(lambda x: x[0, 0] ** 2 + x[4, 7], start, SHORT, workers=3),
        saltus.maximize(lambda x: -(x[0, 0] ** 2 + x[4, 7]), start, SHORT),
    ]:
        assert result.mean.tobytes() == plain.mean.tobytes()
        assert result.best.tobytes() == plain.best.tobytes()
    assert sizes == [1, *[12] * 5, 1, *[5, 5, 2] * 5]  # The start comes first.


def test_named_arrays_come_back_by_name_and_may_be_kept_or_changed():
    seen = []

    def objective(point):
        seen.append(point["w"])
        point["b"] -= 3
        return np.sum(point["w"] ** 2) + point["b"] ** 2

    start = {"w": np.ones((2, 3)), "b": 0.0}
    result = saltus.minimize(
        objective,
        start,
        "open_es {} optimizer { learning_rate: 0.1 } stop { generations: 200 } repeats: 2",
    )
    assert result.mean["b"] == pytest.approx(3, abs=0.1)
    assert np.abs(result.mean["w"]).max() < 0.1
    assert len({w.tobytes() for w in seen[:128]}) == 64
    assert (start["w"] == 1).all()


def test_a_noisy_objective_gets_a_seed_for_each_evaluation():
    seeds = []
    config = SHORT + "repeats: 3"
    one = saltus.minimize(
        lambda x, seed: seeds.append(seed) or x[0] + seed % 7, [1], config, seeded=True
    )
    assert len(set(seeds)) == one.evaluations == 3 + 180
    together = saltus.minimize(lambda x, s: x[:, 0] + s % 7, [1], config, seeded=True, batch=True)
    assert together.best_fitness == one.best_fitness


def test_nan_is_a_failure_and_a_callback_can_stop_the_run():
    reports = []

    def callback(report):
        reports.append(report)
        return report.generation == 3

    result = saltus.minimize(
        lambda x: math.nan if x[0] > 1 else x[0], [1], "open_es {} " + SHORT, callback=callback
    )
    assert (result.stop_reason, [report.generation for report in reports]) == (
        "observer",
        [1, 2, 3],
    )
    assert reports[0].failures == 6
    assert saltus.minimize(sphere, [1], SHORT, callback=lambda report: "logged").generations == 5


@pytest.mark.parametrize("workers", [1, 2])
def test_an_exception_comes_back_as_itself_and_the_run_resumes(workers, caplog):
    class Broken(Exception):
        def __init__(self, why, code):
            super().__init__(f"{code}: {why}")
            self.code = code

    def fragile(x):
        if Path("break").exists():
            raise Broken("why", 7)
        return sphere(x)

    def callback(report):
        if report.generation == 2:
            Path("break").touch()

    with pytest.raises(Broken) as caught:
        saltus.minimize(fragile, [1, 2], SHORT, workers=workers, out="run", callback=callback)
    assert (caught.value.args, caught.value.code) == (("7: why",), 7)
    assert Path("run/weights.safetensors").exists()
    with caplog.at_level(logging.WARNING, "saltus"):
        saltus.minimize(sphere, [1, 2], SHORT, out="run", resume=True)
    assert "resuming after generation 2" in caplog.text
    saltus.minimize(sphere, [1, 2], SHORT, out="whole")
    assert outputs("run") == outputs("whole")


def test_stop_iteration_is_an_exception_and_a_masked_value_a_failure():
    batches = iter(range(13))
    with pytest.raises(StopIteration):
        saltus.minimize(lambda x: next(batches), [1], SHORT)
    assert saltus.minimize(lambda x: np.ma.masked, [1], SHORT).failures == 61
    assert saltus.minimize(lambda x: np.ma.log(-(x**2)), [1], SHORT, batch=True).failures == 61
    with pytest.raises(ValueError, match="set batch to a number"):
        saltus.minimize(sphere, [1], SHORT, batch=True, workers=2)


def test_a_function_that_always_kills_its_worker_says_so():
    config = "open_es {} population: 2 stop { generations: 1 }"
    result = saltus.minimize(lambda x: os._exit(3), [1], config, workers=2)
    assert result.failures == 2 and "exited with status 3" in result.explanation


def test_workers_run_at_the_same_time():
    def meet(x):
        Path(f"pid{os.getpid()}").touch()
        while len(os.listdir()) < 2:
            time.sleep(0.001)
        return 0

    assert saltus.minimize(meet, [1], "open_es {}" + SHORT, workers=2).generations == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: saltus.minimize(lambda x: None, [1]), "must be one number, not None"),
        (lambda: saltus.minimize(lambda x: None, [1], workers=2), "must be one number, not None"),
        (lambda: saltus.minimize(lambda x: "1", [1]), "not '1'"),
        (lambda: saltus.minimize(lambda x: 1j, [1]), "not 1j"),
        (lambda: saltus.minimize(lambda x: x, [1, 2]), r"an array of shape \(2,\)"),
        (lambda: saltus.minimize(lambda x: x, [1, 2], SHORT, batch=True), r"shape \(1, 2\)"),
        (lambda: saltus.minimize(lambda x: None, [1], batch=True), "real numbers, not None"),
        (lambda: saltus.minimize(sphere, []), "at least 1"),
        (lambda: saltus.minimize(sphere, [1, math.nan]), "must be finite"),
        (lambda: saltus.minimize(sphere, "a"), "the start must be real numbers"),
        (lambda: saltus.minimize(sphere, {}), "at least one array"),
        (lambda: saltus.minimize(3, [1]), "callable"),
        (lambda: saltus.minimize(sphere, [1], workers=0), "workers = 0"),
        (lambda: saltus.minimize(sphere, [1], resume=True), "needs the run folder"),
        (lambda: saltus.minimize(sphere, [1], "goal: MAXIMIZE"), "contradicts"),
        (
            lambda: saltus.minimize(sphere, [1], {"stop": {"generation": 3}}),
            "generation.*generations",
        ),
        (lambda: saltus.minimize(sphere, [1], {"open_es": {"sigma": 0}}), "^open_es.sigma = 0"),
        (lambda: saltus.minimize(sphere, [1], {"a b": 1}), "no field's name"),
        (lambda: saltus.minimize(sphere, [1], {"seed": {1}}), "cannot hold a set"),
        (lambda: saltus.minimize(sphere, [1], {"optimizer": {"sgd": {}, "adam": {}}}), "sgd"),
        (lambda: saltus.minimize(sphere, [1], "run.txtpb"), "pathlib.Path"),
        (lambda: saltus.minimize(sphere, [1], Path("absent.txtpb")), "No such file"),
        (lambda: saltus.minimize(lambda x, y=threading.Lock(): 0, [1], workers=2), "picklable"),  # noqa: B008
    ],
    ids=range(23),
)
def test_a_mistake_is_a_value_error_that_names_it(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_dict_is_the_config_that_its_text_is():
    name = 'a "b"\n\\ é } #'
    fields = {
        "seed": np.uint64(2**64 - 1),
        "goal": "minimize",
        "population": 1e2,
        "threads": None,
        "open_es": {"mirrored": False},
        "optimizer": {"sgd": {}, "parameter": [{"name": name}, {"name": "MINIMIZE"}]},
        "task": {
            "dataset": {"path": Path("t.csv"), "metric": "MSE", "network": {"hidden": (3, 4)}}
        },
    }
    text = f"""seed: 18446744073709551615 goal: MINIMIZE population: 100
        open_es {{ mirrored: false }}
        optimizer {{ sgd {{}} parameter {{ name: {json.dumps(name, ensure_ascii=False)} }}
                     parameter {{ name: 'MINIMIZE' }} }}
        task {{ dataset {{ path: 't.csv' metric: MSE network {{ hidden: [3, 4] }} }} }}"""
    assert str(saltus.Config(fields)) == str(saltus.Config(text))
    config = saltus.Config()
    config.set("optimizer.parameter[0]", {"name": "b", "decay_mode": "L2"})
    assert str(config) == str(saltus.Config("optimizer { parameter { name: 'b' decay_mode: L2 } }"))


def test_the_bar_reaches_its_end_and_is_off_outside_a_terminal(capfd):
    saltus.minimize(sphere, [1], SHORT)
    assert capfd.readouterr() == ("", "")
    saltus.minimize(sphere, [1], SHORT, progress=True)
    last = capfd.readouterr().err.strip().split("\r")[-1]
    assert last.startswith("100%")
    assert "generation 5, best" in last


@pytest.mark.parametrize("journal", ["true", "false"])
def test_an_objective_that_changes_the_current_folder_loses_nothing(journal):
    home = Path.cwd()
    Path("elsewhere").mkdir()
    config = SHORT + f"journal: {journal}"
    saltus.minimize(sphere, [1, 2], config, out="whole")
    saltus.minimize(lambda x: os.chdir(home / "elsewhere") or sphere(x), [1, 2], config, out="run")
    assert outputs(home / "run") == outputs(home / "whole")
    assert os.listdir() == []


def test_a_run_follows_its_renamed_folder_and_leaves_a_new_one_alone():
    def rename(report):
        if report.generation == 2:
            os.rename("run", "moved")
            os.mkdir("run")

    saltus.minimize(sphere, [1, 2], SHORT, out="whole")
    saltus.minimize(sphere, [1, 2], SHORT, out="run", callback=rename)
    assert outputs("moved") == outputs("whole")
    assert os.listdir("run") == []
    with pytest.raises(RuntimeError, match="was removed"):
        saltus.minimize(
            sphere, [1], SHORT, out="gone", callback=lambda _: shutil.rmtree("gone", True)
        )
    assert "own objective" in program("eval", "whole", status=2).stderr


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_short_way_for_a_plain_function_gives_what_the_long_way_does(dtype):
    def odd(x, _seed=None):
        assert x.dtype == dtype
        if x[0] > 1.2:
            raise ZeroDivisionError("too far")
        return (x @ x, int(9 * x @ x), np.float32(x @ x), np.nan)[int(1e3 * abs(x[1])) % 4]

    config = "stop { evaluations: 200 }"
    short, long = (
        saltus.minimize(
            odd, np.ones(3, dtype), config, catch=ArithmeticError, seeded=seeded
        ).history
        for seeded in (False, True)
    )
    assert np.array_equal(short.points, long.points) and short.causes == long.causes
    assert np.array_equal(short.outputs["fitness"], long.outputs["fitness"], equal_nan=True)
    assert "ZeroDivisionError: too far" in short.causes
