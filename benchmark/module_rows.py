"""Times one contestant on the `module` workload, and prints its generations per second as JSON.

Usage: module_rows.py NAME ROWS DEVICE. Start-up and the first generation are left out.
"""

import json
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import measure
from peers import Step, evosax_generation, work_per_second

POPULATION, WIDTHS = 256, (64, 256, 256, 10)


def trainer(model: Any, config: str, **options: Any) -> Any:
    measure.package()
    import saltus.torch

    return saltus.torch.Trainer(model, config, **options)


def perceptron(rows: str, device: str) -> tuple[Any, Any, Any]:
    import torch
    from torch import nn

    layers = [one for sizes in pairwise(WIDTHS) for one in (nn.Linear(*sizes), nn.Tanh())]
    x, y = (torch.randn(int(rows), width, device=device) for width in (WIDTHS[0], WIDTHS[-1]))
    return nn.Sequential(*layers[:-1]).to(device), x, y


def saltus_step(rows: str, device: str) -> Step:
    model, x, y = perceptron(rows, device)
    ours = trainer(model, f"population: {POPULATION}", batch=POPULATION)

    def reward(members: Any) -> Any:
        return -(model(members.repeat(x)).view(len(members), *y.shape) - y).square().mean((1, 2))

    return lambda: ours.step(reward)


def dense_losses(model: Any, x: Any, y: Any) -> Callable[[Any], Any]:
    """The loss of each row of a matrix of weights."""
    import torch

    shapes = {name: one.shape for name, one in model.named_parameters()}

    def loss(flat: Any) -> Any:
        parts = flat.split([shape.numel() for shape in shapes.values()])
        weights = {name: part.view(shapes[name]) for name, part in zip(shapes, parts, strict=True)}
        return (torch.func.functional_call(model, weights, x) - y).square().mean()

    return torch.vmap(loss)  # type: ignore[no-any-return]


def vmap_step(rows: str, device: str) -> Step:
    """Mirrored dense noise, z-scores and plain SGD, with buffers that are made once."""
    import torch

    model, x, y = perceptron(rows, device)
    losses = dense_losses(model, x, y)
    mean = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    noise, members = (mean.new_empty(count, len(mean)) for count in (POPULATION // 2, POPULATION))

    def step() -> None:
        torch.add(mean, noise.normal_(), alpha=0.1, out=members[: len(noise)])
        torch.sub(mean, noise, alpha=0.1, out=members[len(noise) :])
        scores = losses(members)
        plus, minus = (scores / scores.std()).chunk(2)
        mean.addmv_(noise.T, plus - minus, alpha=-0.01 / (0.1 * POPULATION))

    return step


def evotorch_step(rows: str, device: str) -> Step:
    import torch

    # EvoTorch 0.6 calls this under a name that torch has since dropped.
    torch.jit.script = torch.jit._script.script
    from evotorch import Problem
    from evotorch.algorithms import PGPE

    model, x, y = perceptron(rows, device)
    size = sum(one.numel() for one in model.parameters())
    shape = {"solution_length": size, "initial_bounds": (-0.1, 0.1), "device": device}
    problem = Problem("min", dense_losses(model, x, y), vectorized=True, **shape)
    rates = {"center_learning_rate": 0.01, "stdev_learning_rate": 0.1}
    step: Step = PGPE(problem, popsize=POPULATION, stdev_init=0.1, **rates).step
    return step


def evosax_step(rows: str, device: str) -> Step:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", device)
    x, y = (jax.random.normal(jax.random.key(n), (int(rows), n)) for n in (WIDTHS[0], WIDTHS[-1]))

    def loss(layers: Any) -> Any:
        hidden = x
        for weight, bias in layers[:-1]:
            hidden = jnp.tanh(hidden @ weight + bias)
        return jnp.square(hidden @ layers[-1][0] + layers[-1][1] - y).mean()

    start = [(jnp.zeros(sizes), jnp.zeros(sizes[1])) for sizes in pairwise(WIDTHS)]
    return evosax_generation(start, lambda _, members: jax.vmap(loss)(members))


CONTESTANTS: dict[str, Callable[[str, str], Step]] = {
    one.__name__.removesuffix("_step"): one
    for one in (
        saltus_step,
        vmap_step,
        evotorch_step,
        evosax_step,
    )
}


def finished(step: Step, device: str) -> Step:
    """The step, and then a wait for whatever it left running on the GPU."""
    torch = sys.modules.get("torch")
    return step if torch is None or device == "cpu" else lambda: (step(), torch.cuda.synchronize())


if __name__ == "__main__":
    name, rows, device = sys.argv[1:]
    step = finished(CONTESTANTS[name](rows, device), device)
    print(json.dumps({"rate": work_per_second(step, 1)}))
