"""Two processes over gloo, on the loopback interface."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import assert_same, perceptron, regression, weights

import saltus.torch

CONFIG = "population: 22 task { module { snapshot_every: 8 } } stop { generations: %d }"


def scenarios(rank):
    """What each process runs. Only rank 0's folder exists, as on separate machines."""
    outcome = {"scored": set()}

    def train(generations, seed=0, fails=False, **options):
        model = perceptron(seed=seed)

        def reward(members):
            outcome["scored"].update(members.indices)
            if fails and members.generation == 2:
                raise OSError("the simulator is gone")
            return regression(model)(members)

        try:
            saltus.torch.maximize(model, reward, CONFIG % generations, **options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return weights(model)

    outcome["whole"] = train(20, out=f"whole{rank}", test=lambda model: float(rank))
    train(11, out=f"part{rank}")
    outcome["resumed"] = train(20, out=f"part{rank}", resume=True)
    outcome["other start"] = train(2, seed=rank, out=f"other{rank}")
    outcome["failure"] = train(5, fails=rank == 1, out=f"failure{rank}")
    return outcome


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    settings = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-B", __file__, rank], cwd=folder, env=os.environ | settings
        )
        for rank in "01"
    ]
    try:
        assert [process.wait(timeout=300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return folder, [torch.load(folder / f"{rank}.pt") for rank in "01"]


def test_each_scores_its_share_and_both_end_as_one_process_does(job):
    folder, (first, second) = job
    assert sorted([*first["scored"], *second["scored"]]) == list(range(22))
    assert {len(first["scored"]), len(second["scored"])} == {10, 12}
    assert_same(first["whole"], second["whole"])
    alone = perceptron()
    saltus.torch.maximize(alone, regression(alone), CONFIG % 20, out="alone")
    torch.testing.assert_close(first["whole"], weights(alone))
    torch.testing.assert_close(
        weights(saltus.torch.load(folder / "whole0", perceptron())), first["whole"]
    )
    assert not (folder / "whole1").exists()


def test_they_resume_from_rank_zeros_folder(job):
    for outcome in job[1]:
        assert_same(outcome["resumed"], outcome["whole"])


def test_different_start_weights_are_refused_on_both(job):
    assert all("start weights" in outcome["other start"] for outcome in job[1])


def test_an_error_on_one_ends_both_and_the_run_is_saved(job):
    folder, outcomes = job
    assert all("the simulator is gone" in outcome["failure"] for outcome in outcomes)
    assert (folder / "failure0/fitness.bin").stat().st_size == 2 * 22 * 8


if __name__ == "__main__":
    rank = int(sys.argv[1])
    torch.set_default_device(os.environ.get("SALTUS_TORCH_DEVICE"))
    meeting = Path("meeting").absolute().as_uri()
    torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=2)
    torch.save(scenarios(rank), f"{rank}.pt")
    torch.distributed.destroy_process_group()
