"""Modules that would be silently wrong in one batch, and what the check does about them."""

import copy
import io
from collections import deque
from types import SimpleNamespace

import pytest
import torch
from support import Custom, perceptron, regression, worst_error
from test_layers import BATCHED, encoder, error_of, positions
from torch import nn
from torch.nn.utils import prune

import saltus.torch


def test_submodules_that_the_reward_calls_one_by_one():
    x = torch.randn(3, 5, dtype=torch.float64)
    error, shared = worst_error(perceptron(torch.float64), lambda m, r: m[2](m[0](r(x)).tanh()))
    assert error < 1e-9
    assert shared == 8


def test_what_happens_outside_any_forward_is_exact():
    model = BATCHED["positions and a tied head"][0]().double()
    x = torch.randn(2, 8, 8, dtype=torch.float64)
    assert worst_error(model, lambda model, repeat: positions(model, repeat(x)))[0] < 1e-9


def test_a_path_that_only_a_later_call_takes_is_checked_too():
    def body(self, x, step):
        return self.a(x) if step == 100 else self.b(x.transpose(0, 1)).transpose(0, 1)

    model = Custom(body, a=nn.Linear(8, 8), b=encoder(False)).double()
    x = torch.randn(1, 8, 8, dtype=torch.float64)
    error, shared = worst_error(model, lambda m, r: torch.cat([m(r(x), 100), m(r(x), 101)], 1))
    assert error < 1e-9
    assert shared == 8


def test_the_check_leaves_no_trace_in_a_module_with_state():
    def body(self, x):
        self.hidden = (self.a(x) + self.hidden).tanh()
        self.seen.append(len(x))
        self.calls += 1
        return self.hidden * self.calls * len(self.seen)

    def call(model, repeat):
        model.hidden, model.seen, model.calls = 0, [], torch.zeros(())
        return torch.cat([model(repeat(x)) for _ in range(3)], 1)

    x = torch.randn(2, 8, dtype=torch.float64)
    error, shared = worst_error(Custom(body, a=nn.Linear(8, 4)).double(), call)
    assert error < 1e-9
    assert shared == 8


def test_members_may_have_different_inputs():
    model = Custom(
        lambda self, x: self.a(x.transpose(0, 1)).transpose(0, 1), a=nn.Linear(8, 3)
    ).double()
    x = torch.randn(8, 8, 8, dtype=torch.float64)
    with saltus.torch.Trainer(model, "population: 8") as trainer:
        (members,) = trainer.ask()
        with members:
            outputs = model(x)
        for place in range(8):
            real = members.weights(place)
            expected = x[place] @ real["a.weight"].T + real["a.bias"]
            torch.testing.assert_close(outputs[place], expected)


def test_the_check_catches_a_layer_that_is_wrong(monkeypatch, caplog):
    from saltus.torch import _products

    right = _products.Linear.__call__
    monkeypatch.setattr(_products.Linear, "__call__", lambda self, x, bias: right(self, x, None))
    error, shared = error_of(*BATCHED["linear"])
    assert error < 1e-9
    assert shared == 1
    assert "differs from that of really perturbed weights" in caplog.text


def worst_with_own_rows(model, call, shape, generations=1):
    """Each member has its own input, and is compared with its weights on that input alone."""
    model.double().eval()
    twin = copy.deepcopy(model)
    seen = {}

    def reward(members):
        x = inputs[members.generation, list(members.indices)]
        outputs = call(model, x.flatten(0, 1)).unflatten(0, (len(members), -1))
        for place, member in enumerate(members.indices):
            seen[members.generation, member] = x[place], outputs[place], members.weights(place)
        return [0] * len(members)

    inputs = torch.randn(generations, 8, *shape, dtype=torch.float64)
    saltus.torch.maximize(model, reward, f"population: 8 stop {{ generations: {generations} }}")
    errors = []
    for x, output, real in seen.values():
        twin.load_state_dict(real, strict=False)
        errors.append((call(twin, x) - output).abs().max().item())
    return max(errors)


MIXING = {
    "centred input": lambda self, x: self.a(x - x.mean(0)),
    "batch size": lambda self, x: self.a(x) / len(x),
    "row numbers": lambda self, x: self.a(x + torch.arange(len(x))[:, None]),
    "largest value": lambda self, x: self.a(x) / self.a(x).abs().max(),
    "next row": lambda self, x: self.a(x) + torch.cat([self.a(x)[1:], self.a(x)[-1:]]),
    "edges of one graph": lambda self, x: self.a(x).index_add(0, torch.tensor([0]), x[1:2]),
}


@pytest.mark.parametrize("name", MIXING)
def test_a_module_that_looks_at_the_whole_batch(name):
    model = Custom(MIXING[name], a=nn.Linear(4, 4))
    assert worst_with_own_rows(model, lambda model, x: model(x), (3, 4)) < 1e-12


def test_a_clip_of_the_whole_batch_that_is_idle_at_first(caplog):
    model = Custom(lambda self, x: self.a(x) / self.a(x).norm().clamp(min=1e6), a=nn.Linear(4, 4))
    assert worst_with_own_rows(model, lambda model, x: model(x), (3, 4)) < 1e-12
    assert "one number from the rows of the whole batch" in caplog.text


def test_the_check_is_made_again_in_generation_eight(caplog):
    model = Custom(lambda s, x: s.a(x).cumsum(0) if s.late else s.a(x), a=perceptron(), late=False)

    def watch(report):
        model.late = report.generation >= 8
        assert ("one at a time" in caplog.text) == (report.generation > 8)

    saltus.torch.maximize(model, regression(model), "stop { generations: 9 }", callback=watch)


class Methods(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(4, 4)
        self.register_buffer("prototypes", torch.randn(8, 4))

    def likeness(self, x):
        return self.a(x) @ self.a(self.prototypes).T

    def over_time(self, x):
        times = torch.linspace(0, 1, 32, dtype=x.dtype).view(8, 4)
        return self.a(x) + self.a(times)

    def time_first(self, x):
        return self.a(x.transpose(0, 1)).transpose(0, 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda model, x: model.likeness(x[:, 0]),
        lambda model, x: model.a(x[:, 0]) @ model.a(model.prototypes).T,
        lambda model, x: model.over_time(x),
        lambda model, x: model.time_first(x),
    ],
)
def test_methods_other_than_forward_with_sizes_that_look_like_members(call):
    assert worst_with_own_rows(Methods(), call, (1, 8, 4)) < 1e-12


def test_a_first_call_with_zeros_settles_nothing():
    def call(model, x):
        model(torch.zeros_like(x))
        return model(x)

    layer = nn.Linear(4, 4, bias=False)
    model = Custom(lambda self, x: self.a(x.transpose(0, 1)).transpose(0, 1), a=layer)
    assert worst_with_own_rows(model, call, (1, 8, 4)) < 1e-12


def test_state_in_objects_and_in_hooks_sees_only_the_real_call():
    def body(self, x):
        self.frames.append(x)
        self.memory.calls += 1
        return self.a(x)

    features = []
    parts = {"frames": deque(), "memory": SimpleNamespace(calls=0)}
    model = Custom(body, a=perceptron(), **parts)
    model.a[0].register_forward_hook(lambda module, inputs, output: features.append(output))
    saltus.torch.maximize(model, regression(model), "population: 8 stop { generations: 1 }")
    assert (len(model.frames), model.memory.calls, len(features)) == (1, 1, 1)


def test_a_module_that_samples_stays_in_one_batch(caplog):
    model = Custom(lambda self, x: torch.normal(self.a(x), 0.1), a=perceptron())
    saltus.torch.maximize(model, regression(model), "stop { generations: 1 }")
    assert caplog.messages == []


def test_a_pruned_module_is_exact_and_can_be_saved_afterwards():
    model = perceptron(torch.float64)
    with torch.no_grad():
        prune.l1_unstructured(model[0], "weight", 0.5)
    x = torch.randn(3, 5, dtype=torch.float64)
    assert worst_error(model, lambda model, repeat: model(repeat(x)))[0] < 1e-9
    torch.save(model, io.BytesIO())
    assert (model[0].weight == 0).sum() == 30
