"""A module's run that a release stored is replayed, and goes on."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from fixtures import python_runs
from fixtures.names import module_names

import saltus.torch

STORED = sorted(Path(__file__).parents[1].glob("fixtures/release-*/module"))


def flat(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).tolist()


@pytest.mark.parametrize("keeps_snapshot", [True, False])
def test_a_stored_run_is_replayed_and_goes_on(keeps_snapshot):
    assert STORED
    for stored in STORED:
        expected = json.loads((stored / "expected.json").read_text())
        assert set(expected["names"]) <= set(module_names(saltus.torch))
        run = Path(shutil.copytree(stored / "run", stored.parent.name))
        if not keeps_snapshot:
            next(run.glob("snapshot-*")).unlink()
        loaded = saltus.torch.load(run, python_runs.module())
        assert flat(loaded) == pytest.approx(expected["weights"], abs=1e-6)
        resumed, whole = python_runs.module(), python_runs.module()
        python_runs.train_module(resumed, run, 9)
        python_runs.train_module(whole, f"{run}-whole", 9)
        assert flat(resumed) == pytest.approx(flat(whole), abs=1e-6)
