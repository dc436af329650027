"""A run goes back and forth between this build and the program that SALTUS_OTHER_PROGRAM names."""

import os
import re
import shutil

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, outputs, run, sets
from safetensors.numpy import load_file

OTHER = os.environ.get("SALTUS_OTHER_PROGRAM")
CONFIGS = ROOT / "tests/fixtures/release-1"
NAMES = sorted(path.stem for path in CONFIGS.glob("*.txtpb"))
# A full covariance goes through Eigen, and a robot through MuJoCo.
INEXACT = ("cma_es", "restarts", "robot")


@pytest.mark.skipif(OTHER is None, reason="scripts/toolchains names the other build")
@pytest.mark.parametrize("name", NAMES)
def test_each_build_resumes_the_others_run(name):
    shutil.copytree(CONFIGS, ".", dirs_exist_ok=True)

    def train(program, out, generations):
        longer = sets(f"stop.generations={generations}")
        return run(program, "train", f"{name}.txtpb", "--out", out, "--resume", *longer)

    train(OTHER, "whole", 9)
    for program, generations in [(OTHER, 3), (PROGRAM, 6), (OTHER, 9)]:
        done = train(program, "parts", generations)
        assert re.search(rf"generations +{generations}\n", done.stdout)
    if name in INEXACT:
        resumed = load_file("parts/weights.safetensors")
        for key, tensor in load_file("whole/weights.safetensors").items():
            np.testing.assert_allclose(resumed[key], tensor, rtol=1e-4, atol=1e-6)
    else:
        assert outputs("parts") == outputs("whole")
