"""Short runs of every strategy on each kind of task give the bytes in tests/fixtures/pinned.json.

Any processor with FMA must give them. They change only with the arithmetic, so a change of
structure or of a default must leave them alone. To pin runs that are new:

    PYTHONPATH=build/python:tests build/venv/bin/python tests/package/test_pinned.py
"""

import contextlib
import csv
import hashlib
import json
import operator
import tempfile
from functools import partial, reduce
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import CONFIGS, ROOT, saltus

import saltus as package

PINS = ROOT / "tests/fixtures/pinned.json"
STRATEGIES = {
    "open_es": "open_es { sigma: 0.1 }",
    "unmirrored": "open_es { sigma: 0.1 mirrored: false shaping: Z_SCORE }",
    "low_rank": "open_es { sigma: 0.1 low_rank: 2 }",
    "ars": "ars { sigma: 0.1 kept: 2 }",
    "pgpe": "pgpe { sigma: 0.1 }",
    "snes": "snes { sigma: 0.1 }",
    "cma_es": "cma_es { sigma: 0.3 }",
    "diagonal": "cma_es { sigma: 0.3 covariance: DIAGONAL }",
    "restarts": "cma_es { sigma: 0.3 restarts: BIPOP tol_x: 4 }",
}
VARIABLES = """
    variable { name: 'rate' lower: 1e-3 upper: 1 log: true }
    variable { name: 'count' lower: 1 upper: 9 integer: true }
    variable { name: 'fixed' lower: 2 upper: 2 }
    variable { name: 'kind' choice: ['1', '4', '2'] }"""
NETWORK = "test_every: 2 network { hidden: 5 normalize: true }"
TABLE = f"path: '{CONFIGS}/clinics.csv' target: 'outcome' network {{ hidden: 3 }}"
# It fails for one count, but not at the start.
SCRIPT = "test $1 != 6 && echo $0e-$1"
TASKS = {
    "function": "repeats: 2 task { function { name: 'rosenbrock' dimension: 37 start: 0.5 } }",
    "variables": "task { function { name: 'rastrigin' } }" + VARIABLES,
    "rollouts": f"task {{ control {{ environment: 'cartpole' episodes: 2 {NETWORK} }} }}",
    "table": f"task {{ dataset {{ {TABLE} ignore: 'clinic' batch_size: 50 test_every: 2 }} }}",
    "command": f"task {{ command {{ argv: ['sh', '-c', '{SCRIPT}', '{{kind}}', '{{count}}'] }} }}"
    " variable { name: 'count' lower: 1 upper: 9 integer: true }"
    " variable { name: 'kind' choice: ['1', '4', '2'] }",
    "federation": "federation { client_column: 'clinic' per_round: 3 local_steps: 2 test_every: 2"
    f" private_tensors: 'layers.1.bias' }} task {{ dataset {{ {TABLE} }} }}",
}
SUMMARY = ("stop_reason", "generations", "evaluations", "failures", "steps", "best_fitness")


def summary(result):
    return [getattr(result, name) for name in SUMMARY]


def by_the_program(task, config):
    Path("c.txtpb").write_text(f"{config} {task}")
    result = json.loads(saltus("train", "c.txtpb", "--out", "run", "--json").stdout)
    return [result[name] for name in (*SUMMARY, "test_fitness")]


def noisy(x, seed):
    # From Python 3.12 on, sum() rounds differently.
    squares = reduce(operator.add, (v * v for v in x.tolist()))
    return np.nan if seed % 11 == 0 else squares + seed % 7 / 64


def python_function(config):
    options = {"lower": -1, "upper": [2, 3, np.inf], "seeded": True, "out": "run"}
    return summary(package.maximize(noisy, [1, 0.5, 2], config + " repeats: 2", **options))


def python_journal(config):
    def batch(points, seeds):
        return [noisy(*call) for call in zip(points, seeds.tolist(), strict=True)]

    config += " repeats: 3 journal: true"
    start = np.ones(3, np.float32)
    return summary(package.minimize(batch, start, config, batch=5, seeded=True, out="run"))


class Corridor(gymnasium.Env):
    """Its arithmetic is exact, so that no library's version reaches the pins."""

    observation_space = gymnasium.spaces.Box(-99, 99, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.place, self.time = seed % 5, 0
        return np.float32([self.place, 0]), {}

    def step(self, action):
        self.place, self.time = self.place + 2 * action - 1, self.time + 1
        return np.float32([self.place, self.time]), -abs(self.place), False, self.time == 9, {}


def python_environment(config):
    result = package.train(f"{config} task {{ control {{ {NETWORK} }} }}", Corridor, out="run")
    return [*summary(result), result.test_fitness]


def own_loop(config):
    engine = package.Engine(config + " quorum: 0.7", np.ones((2, 3)))
    while not engine.stopped():
        for ticket in engine.ask()[1:]:
            engine.tell(ticket, noisy(engine.sample(ticket).ravel(), 3 * sum(ticket)))
        report = engine.update()
    return [engine.mean().tolist(), engine.best().tolist(), report.fitness_mean, report.failures]


KINDS = {name: partial(by_the_program, task) for name, task in TASKS.items()} | {
    kind.__name__: kind for kind in (python_function, python_journal, python_environment, own_loop)
}
REFUSED = {
    "low_rank": ("variables", "command", "python_function"),
    "cma_es": ("federation",),
    "diagonal": ("federation",),
    "restarts": ("federation", "rollouts", "table", "python_environment"),
}
RUNS = [
    f"{strategy}/{kind}"
    for strategy in STRATEGIES
    for kind in KINDS
    if kind not in REFUSED.get(strategy, ())
] + ["gradients/federation"]


def digest(name, threads):
    """Of the run's result, its weights, and its tables without their times."""
    strategy, kind = name.split("/")
    search = f"population: 10 {STRATEGIES[strategy]}" if strategy in STRATEGIES else ""
    result = KINDS[kind](
        f"revision: 1 seed: 3 threads: {threads} stop {{ generations: 7 }} {search}"
    )
    parts = [repr(result).encode()]
    parts += [path.read_bytes() for path in sorted(Path("run").glob("*.safetensors"))]
    for path in sorted(Path("run").glob("*.csv")):
        rows = csv.DictReader(path.read_text().splitlines())
        parts += [repr([*(row | {"seconds": ""}).items()]).encode() for row in rows]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", RUNS)
def test_a_run_gives_its_pinned_bytes(name, threads):
    assert digest(name, threads) == json.loads(PINS.read_text())[name]


if __name__ == "__main__":
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    for name in set(RUNS) - set(pins):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            pins[name] = digest(name, 1)
    PINS.write_text(json.dumps(pins, indent=1, sort_keys=True) + "\n")
