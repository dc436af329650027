"""What a run allocates beyond the model, by the profiler's record of every tensor."""

import pytest
import torch
from torch import nn
from torch.profiler import profile

import saltus.torch


def peak_bytes(action):
    with profile(profile_memory=True) as record:
        action()
    events = [one for one in record.profiler.kineto_results.events() if one.name() == "[memory]"]
    place = torch.get_default_device().type
    events = [one for one in events if one.device_type().name.lower() == place]
    events.sort(key=lambda one: one.start_ns())
    sizes = torch.tensor([one.nbytes() for one in events], device="cpu")
    return int(sizes.cumsum(0).max())


@pytest.mark.parametrize("population", [32, 1024])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_under_a_quarter_of_the_weights(population, dtype):
    """The table is most of the model, so even one copy of one tensor would be too much."""
    model = nn.Sequential(nn.Embedding(60_000, 400), nn.Linear(400, 2000), nn.Linear(2000, 1))
    model.to(dtype)
    size = sum(one.nbytes for one in model.parameters())
    master = 2 * size if dtype == torch.bfloat16 else 0
    ids = torch.tensor([17])
    config = f"population: {population} optimizer {{ weight_decay: 1 }} stop {{ generations: 1 }}"

    def run():
        saltus.torch.maximize(model, lambda members: model(members.repeat(ids)), config, out="run")

    assert 0 < peak_bytes(run) - master < size / 4
