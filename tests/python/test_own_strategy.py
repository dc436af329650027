import contextlib
import pickle
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, ROOT, outputs, run

import saltus

EXAMPLE = ROOT / "demo/python/differential_evolution.py"
runpy.run_path(str(EXAMPLE))
CHOSEN = "custom_strategy { name: 'differential_evolution' } "


def sphere(x):
    return float(np.square(x).sum())


def test_both_examples_are_short_and_find_the_same_optimum():
    assert run(sys.executable, EXAMPLE).stdout == run(BUILD / "bin/demo_own_strategy").stdout
    in_cpp = [ROOT / "demo/differential_evolution.h", ROOT / "demo/own_strategy.cc"]
    for files in ([EXAMPLE], in_cpp):
        assert sum(len(one.read_text().splitlines()) for one in files) < 100


def test_it_gets_variables_constraints_and_a_report():
    config = """objective { name: 'mass' } constraint { name: 'load' lower: 12 }
        variable { name: 'bars' lower: 1 upper: 9 integer: true }
        variable { name: 'width' lower: 0.01 upper: 100 log: true } stop { evaluations: 4000 }"""

    def truss(p):
        return p["bars"] * (p["width"] ** 2 + 9), p["bars"] * p["width"]

    result = saltus.minimize(truss, config=CHOSEN + config, out="run")
    assert result.best == {"bars": 4, "width": pytest.approx(3, rel=1e-4)}
    assert result.feasible and result.strategy == "custom_strategy"
    saltus.report("run", "page.html")
    assert "differential_evolution" in Path("page.html").read_text()


def test_workers_a_resume_and_a_pickle_change_nothing():
    def until(generations, out, **options):
        config = CHOSEN + f"stop {{ generations: {generations} }}"
        return saltus.minimize(sphere, np.ones(5), config, out=out, resume=True, **options)

    whole = until(20, "whole")
    until(7, "parted", workers=2)
    until(20, "parted")
    assert outputs("parted") == outputs("whole")

    engine = saltus.Engine(CHOSEN + "goal: MINIMIZE", np.ones(5))
    for _ in range(20):
        for ticket in engine.ask():
            engine.tell(ticket, sphere(engine.sample(ticket)))
        engine = pickle.loads(pickle.dumps(engine))
        engine.update()
    assert np.array_equal(engine.mean(), whole.mean)


def test_it_trains_a_built_in_task_on_threads():
    task = "task { control { environment: 'cartpole' episodes: 4 } } stop { generations: 30 } "
    for threads in (1, 2):
        result = saltus.train(CHOSEN + task + f"threads: {threads}", out=str(threads))
    assert result.test_fitness > 400 and outputs("1") == outputs("2")


def random_search(step):
    step.candidates = step.lower + step.draw_uniform(step.population, step.dimension)


def test_one_that_reads_the_outputs_gets_a_front():
    seen = []
    saltus.register_strategy(
        "random",
        propose=random_search,
        learn=lambda step: seen.append(step.outputs),
        reads_outputs=True,
    )
    config = """custom_strategy { name: 'random' } stop { generations: 3 }
        objective { name: 'a' } objective { name: 'b' goal: MAXIMIZE }"""
    result = saltus.minimize(lambda x: (x[0], 2 * x[0]), [15.0], config, lower=10, upper=20)
    assert len(result.front) == result.evaluations == 97
    assert seen[0].shape == (32, 2) and 20 <= seen[0][:, 1].min() < 25


@pytest.mark.parametrize(
    ("propose", "error", "message"),
    [
        (lambda step: 1 / 0, ZeroDivisionError, "division"),
        (lambda step: step.candidates, ValueError, "returns nothing"),
        (lambda step: None, ValueError, "unwritten"),
        (lambda step: setattr(step, "sigma", 2), ValueError, "'sigma' would not last"),
        (lambda step: setattr(step, "candidates", [1, 2]), ValueError, r"shape \(32, 1\)"),
        (lambda step: setattr(step, "candidate", 1), AttributeError, "candidate"),
        (lambda step: step.state.update(new=1), ValueError, "declared names, unlike 'new'"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(propose, error, message):
    saltus.register_strategy("wrong", propose=propose, learn=print)
    with pytest.raises(error, match=message):
        saltus.minimize(sphere, [1.0], "custom_strategy { name: 'wrong' }", out="run")
    assert not Path("run").exists()


def test_a_checkpoint_with_another_state_is_refused():
    options = {"propose": random_search, "learn": lambda step: None}
    saltus.register_strategy("growing", state=lambda n, d: {"a": n}, **options)
    saltus.Engine("custom_strategy { name: 'growing' }", [0.5], lower=0, upper=1).save("s.ckpt")
    saltus.register_strategy("growing", state=lambda n, d: {"a": (n, 2)}, **options)
    with pytest.raises(ValueError, match="state of other sizes"):
        saltus.Engine.load("s.ckpt")


@pytest.mark.parametrize("mistake", [lambda step: 1 / 0, lambda step: step.mean.fill(np.nan)])
def test_a_run_goes_on_once_its_strategy_is_corrected(mistake):
    def until_nine(out, learn):
        saltus.register_strategy("mended", propose=random_search, learn=learn)
        config = "custom_strategy { name: 'mended' } history: true stop { generations: 9 }"
        return saltus.minimize(sphere, [0.5], config, lower=0, upper=1, out=out, resume=True)

    seen = []
    with contextlib.suppress(ZeroDivisionError):
        until_nine("parted", lambda step: mistake(step) if step.generation == 5 else None)
    result = until_nine("parted", lambda step: seen.append(step.generation))
    assert seen[0] >= 5 and result.evaluations == len(result.history) == 1 + 9 * 32
    if seen[0] == 5:
        until_nine("whole", lambda step: None)
        assert outputs("parted") == outputs("whole")
