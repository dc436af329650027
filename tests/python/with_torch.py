"""Checks the installed package beside PyTorch, which is too heavy for the ordinary tests.

test_wheels.py runs it with a Python that has both.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

import saltus
from saltus._generators import generator_in


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


for imports in ("saltus, torch", "torch, saltus"):
    code = f"""import {imports}
f = lambda x: (torch.from_numpy(x) ** 2).sum()
print(saltus.minimize(f, torch.ones(99999), 'threads: 2 stop {{ generations: 3 }}').generations)"""
    assert python("-c", code) == "3\n"

line = python(Path(__file__).parents[2] / "demo/python/torch_reward.py")
print(line, end="")
assert float(line.split()[-2]) > 0.9

# The cases of test_values.py and test_workers.py, which have only stand-ins.
SHORT = "population: 8 stop { generations: 3 }"


def eighths(x):
    return float(np.clip(np.round(x[0] * 64), -100, 100)) / 8


expected = saltus.minimize(eighths, np.float32([0.5, 2]), SHORT).mean
for dtype, gradient in [(torch.float32, True), (torch.bfloat16, False), (torch.bfloat16, True)]:

    def kind(values, dtype=dtype, gradient=gradient):
        return torch.tensor(values, dtype=dtype, requires_grad=gradient)

    for f, batch in [
        (lambda x: kind(eighths(x)), False),
        (lambda xs: kind([eighths(x) for x in xs]), True),
        (lambda xs: [kind(eighths(x)) for x in xs], True),
    ]:
        mean = saltus.minimize(f, kind([0.5, 2]), SHORT, batch=batch).mean
        assert (mean.dtype, mean.tolist()) == (np.float32, expected.tolist())
    engine = saltus.Engine("population: 2", [kind(0.5), 2], upper=[kind(4.0), None])
    for ticket in engine.ask():
        engine.tell(ticket, kind(1.5))
    assert engine.update().fitness_mean == 1.5
    weights = np.ones(2)
    saltus.Optimizer("optimizer { learning_rate: 0.5 sgd {} }").update("w", weights, kind([1, -2]))
    assert weights.tolist() == [0.5, 2]

model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3).half())
model.register_buffer("mask", torch.tensor([True, False]))
model[1].num_batches_tracked += 7
types = [(name, tensor.dtype) for name, tensor in model.state_dict().items()]


def loss(point):
    tensors = {name: torch.from_numpy(values) for name, values in point.items()}
    assert [(name, tensor.dtype) for name, tensor in tensors.items()] == types
    assert (tensors["1.num_batches_tracked"], tensors["mask"].tolist()) == (7, [True, False])
    model.load_state_dict(tensors)
    return model[0].weight.square().sum()


result = saltus.minimize(loss, model.state_dict(keep_vars=True), SHORT)
assert loss(result.best).item() == result.best_fitness

generator = torch.Generator()
assert generator_in(lambda x: torch.rand(1, generator=generator)) is torch.Generator
assert generator_in(loss) is None
