"""On a resume, what the config leaves out comes from the stored run."""

import os
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import MPIRUN, PROGRAM, outputs, run
from conftest import saltus as program

import saltus

VARIABLES = """seed: 5 population: 6 cma_es { sigma: 0.2 active: false }
    variable { name: 'count' lower: 1 upper: 9 integer: true start: 2 }
    variable { name: 'kind' choice: ['a', 'bb', 'ccc'] start: 'bb' }"""


def until(generations):
    return f" stop {{ generations: {generations} }}"


def test_a_function_gets_its_variables_in_their_own_types():
    def f(point):
        return point["count"].bit_count() + len(point["kind"])

    whole = saltus.minimize(f, None, VARIABLES + until(6), out="whole")
    saltus.minimize(f, None, VARIABLES + until(3), out="run")
    assert saltus.minimize(f, None, until(6), out="run", resume=True).best == whole.best
    assert outputs("run") == outputs("whole")
    assert Path("run/config.txtpb").read_text() == Path("whole/config.txtpb").read_text()


def test_workers_play_the_stored_network():
    config = """population: 4 task { control { test_episodes: 1
        network { hidden: 3 activation: RELU normalize: true } } }"""
    factory = lambda: gymnasium.make("CartPole-v1", max_episode_steps=20)  # noqa: E731
    saltus.train(config + until(4), factory, out="whole")
    saltus.train(config + until(2), factory, out="run")
    saltus.train(until(4), factory, out="run", resume=True, workers=2)
    assert outputs("run") == outputs("whole")


@pytest.mark.skipif("SALTUS_PROGRAM" in os.environ, reason="the emulated build has no MPI")
def test_ranks_inherit_from_the_folder_that_only_the_first_reads():
    task = "seed: 3 population: 8 snes { sigma: 0.4 } task { function { name: 'rastrigin' } }"
    for name, text in {"whole": task + until(6), "run": task + until(3), "rest": until(6)}.items():
        Path(f"{name}.txtpb").write_text(text)
    for name in ("whole", "run"):
        program("train", f"{name}.txtpb", "--out", name)
    run(*MPIRUN, "-n", 2, PROGRAM, "train", "rest.txtpb", "--out", "run", "--resume", "--mpi")
    assert outputs("run") == outputs("whole")


def test_a_run_before_its_first_checkpoint_inherits_from_its_config_file():
    config = "seed: 9 open_es { sigma: 0.5 } population: 4"
    saltus.minimize(np.sum, [1.0], config + until(3), out="whole")
    Path("run").mkdir()
    Path("run/config.txtpb").write_text(Path("whole/config.txtpb").read_text())
    saltus.minimize(np.sum, [1.0], out="run", resume=True)
    assert outputs("run") == outputs("whole")


def test_a_command_is_looked_for_where_it_is_now(monkeypatch):
    config = "variable { name: 'x' } task { command { argv: ['./score', '{x}'] } }"
    Path("old").mkdir()
    Path("old/score").write_text("#!/bin/sh\necho $1\n")
    Path("old/score").chmod(0o755)
    monkeypatch.chdir("old")
    saltus.train(config + until(1), out="run")
    monkeypatch.chdir(Path("../old").rename("../new"))
    assert saltus.train(config + until(2), out="run", resume=True).failures == 0


def test_a_refusal_says_where_an_inherited_field_is_from():
    saltus.minimize(np.sum, [1.0], until(1), out="run")
    source = re.escape("what the config leaves out comes from " + str(Path.cwd() / "run/gen"))
    with pytest.raises(ValueError, match=f"goal = MINIMIZE: contradicts .*{source}"):
        saltus.maximize(np.sum, [1.0], until(2), out="run", resume=True)
