import json
from pathlib import Path

import pytest
from conftest import saltus, sets

# The settings of EvoKit's CartPole demo.
CARTPOLE = """
seed: 1024
gaussian_sampling { std: 0.5 cached: true cache_size: 100000 }
optimizer { type: "Adam" base_lr: 0.05 momentum: 0.9 }
async_es { model_iter_id: 0 model_warehouse: "a\\nseed: 1" }
"""


def imported(text, **options):
    Path("evokit.prototxt").write_text(text)
    return saltus("import-evokit", "evokit.prototxt", **options)


def test_defaults_are_evokits():
    config = imported("").stdout
    for line in ["seed: 18", "sigma: 1\n", "learning_rate: 0.001", "momentum: 0.9 dampening: 0.9"]:
        assert line in config
    assert "max_staleness" not in config


def test_cartpoles_settings_keep_what_they_can_and_learn():
    config = imported(CARTPOLE).stdout
    for line in ["epsilon: 4e-08", "max_staleness: 5", "quorum: 0", "mirrored: false"]:
        assert line in config
    assert "# No meaning in Saltus: gaussian_sampling.cache_size: 100000" in config
    Path("c.txtpb").write_text(config)
    task = sets("task.control.environment=cartpole", "task.control.network.hidden=[20]")
    done = saltus("train", "c.txtpb", "--json", *task, *sets("stop.generations=300"))
    assert json.loads(done.stdout)["test_fitness"] >= 475


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('\noptimizer { type: "RMSProp" }', 'evokit.prototxt:2: optimizer.type = "RMSProp"'),
        ("gaussian_sampling { std: nan }", "std = nan"),
        ("optimizer { momentum: 1 }", "momentum = 1"),
        ("population: 3", 'unknown field "population"'),
    ],
)
def test_a_bad_file_exits_with_2(text, cause):
    done = imported(text, status=2)
    assert cause in done.stderr
    assert done.stdout == ""
