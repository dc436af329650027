"""Small models, and the oracle: a copy of the module with one member's real weights."""

import copy

import torch
from torch import nn

import saltus.torch


def perceptron(dtype=torch.float32, seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(5, 12), nn.Tanh(), nn.Linear(12, 3)).to(dtype)


def regression(model, rows=16):
    """A reward with one row for each example, which are drawn anew for each generation."""
    like = next(model.parameters())
    dtype, device = like.dtype, like.device

    def reward(members):
        generator = torch.Generator().manual_seed(members.seed)
        x = torch.randn(rows, 5, generator=generator, device="cpu").to(device, dtype)
        errors = model(members.repeat(x)) - members.repeat(x[:, :3].flip(1))
        return -errors.float().square().mean(-1).view(len(members), rows)

    return reward


def weights(model):
    return {name: one.detach().clone() for name, one in model.state_dict().items()}


def assert_same(first, second):
    first, second = (one if isinstance(one, dict) else weights(one) for one in (first, second))
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def worst_error(model, call, config="population: 8 open_es { sigma: 0.02 }", **options):
    """The largest error of a member's output, as a share of its perturbation's effect.

    `call(model, repeat)` returns a tensor whose first dimension holds the members' rows.
    Also returns the most members that shared a call.
    """
    model.eval()
    twin = copy.deepcopy(model)
    with torch.no_grad():
        unperturbed = call(twin, lambda rows: rows).double()
    outputs, real = {}, {}

    def reward(members):
        result = call(model, members.repeat).unflatten(0, (len(members), -1))
        for place, member in enumerate(members.indices):
            outputs[member] = result[place], len(members)
            real[member] = members.weights(place)
        return torch.zeros(len(members), device="cpu")

    with saltus.torch.Trainer(model, config, **options) as trainer:
        trainer.step(reward)
    errors = []
    for member, (output, _) in outputs.items():
        with torch.no_grad():
            for name, parameter in twin.named_parameters():
                parameter.copy_(real[member][name])
            expected = call(twin, lambda rows: rows).double()
        errors.append(((output - expected).norm() / (expected - unperturbed).norm()).item())
    assert not any(error != error for error in errors)
    return max(errors), max(count for _, count in outputs.values())


class Custom(nn.Module):
    """A module with these parameters and submodules, whose forward is `body(self, x)`."""

    def __init__(self, body, **parts):
        super().__init__()
        self.body = body
        for name, part in parts.items():
            setattr(self, name, nn.Parameter(torch.randn(part)) if type(part) is tuple else part)

    def forward(self, *inputs):
        return self.body(self, *inputs)
