"""Prints torch_steps.json: weights that torch.optim reaches, for the config that should match it.

Needs torch, as in benchmark/requirements.txt. The numbers are those of RandomFloats in the tests.
"""

import json

import numpy as np
import torch
from torch import optim
from torch.optim import lr_scheduler as schedulers

SIZES = {"a.weight": 9, "a.bias": 3}
RECORDED_STEPS = (1, 10, 100)


def random_floats(size, seed):
    words = np.random.RandomState(seed).randint(0, 2**32, size, dtype=np.uint32)
    return torch.from_numpy((words >> 8).astype(np.float32) * np.float32(2**-23) - 1)


def follow(rule, options, bias=None, schedule=None, clip=None):
    sizes = list(SIZES.values())
    tensors = [part.clone() for part in random_floats(sum(sizes), 0).split(sizes)]
    groups = [{"params": tensors[:1]}, {"params": tensors[1:], **(bias or {})}]
    optimizer = rule(groups, **{"lr": 0.01, **options})
    if "dampening" in options:  # Otherwise torch ignores it on the first step.
        for tensor in tensors:
            optimizer.state[tensor]["momentum_buffer"] = torch.zeros_like(tensor)
    scheduler = schedule(optimizer) if schedule else None
    weights = {}
    for step in range(1, 101):
        for tensor, part in zip(tensors, random_floats(sum(sizes), step).split(sizes), strict=True):
            tensor.grad = part.clone()
        if clip:
            torch.nn.utils.clip_grad_norm_(tensors, clip)
        optimizer.step()
        if scheduler:
            scheduler.step()
        if step in RECORDED_STEPS:
            weights[step] = [round(value, 7) for value in torch.cat(tensors).tolist()]
    return weights


RULES = {
    "sgd {}": (optim.SGD, {}),
    "sgd { momentum: 0.9 }": (optim.SGD, {"momentum": 0.9}),
    "sgd { momentum: 0.8 dampening: 0.3 }": (optim.SGD, {"momentum": 0.8, "dampening": 0.3}),
    "sgd { momentum: 0.9 nesterov: true }": (optim.SGD, {"momentum": 0.9, "nesterov": True}),
    "adam {}": (optim.Adam, {}),
    "adam { beta1: 0.5 beta2: 0.9 epsilon: 0.1 }": (optim.Adam, {"betas": (0.5, 0.9), "eps": 0.1}),
    "adamax {}": (optim.Adamax, {}),
    "adamax { beta1: 0.5 beta2: 0.9 epsilon: 1 }": (optim.Adamax, {"betas": (0.5, 0.9), "eps": 1}),
    "adagrad {}": (optim.Adagrad, {}),
    "adagrad { epsilon: 0.1 }": (optim.Adagrad, {"eps": 0.1}),
    "rmsprop {}": (optim.RMSprop, {}),
    "rmsprop { alpha: 0.9 epsilon: 0.1 }": (optim.RMSprop, {"alpha": 0.9, "eps": 0.1}),
    "rmsprop { centered: true }": (optim.RMSprop, {"centered": True}),
    "rmsprop { centered: true momentum: 0.5 }": (
        optim.RMSprop,
        {"centered": True, "momentum": 0.5},
    ),
    "adadelta {} learning_rate: 1": (optim.Adadelta, {"lr": 1}),
    "adadelta { alpha: 0.5 epsilon: 0.1 }": (optim.Adadelta, {"rho": 0.5, "eps": 0.1}),
}
SCHEDULES = {
    "warmup: 20": lambda o: schedulers.LinearLR(o, 1 / 20, 1, 19),
    "kind: LINEAR steps: 50 factor: 0.2": lambda o: schedulers.LinearLR(o, 1, 0.2, 50),
    "kind: COSINE steps: 100 factor: 0.1": lambda o: schedulers.CosineAnnealingLR(o, 100, 0.001),
    "kind: EXPONENTIAL steps: 30 factor: 0.5": lambda o: schedulers.ExponentialLR(
        o, 0.5 ** (1 / 30)
    ),
    "kind: STEP steps: 7 factor: 0.8": lambda o: schedulers.StepLR(o, 7, 0.8),
}


def cases():
    for block, (rule, options) in RULES.items():
        yield block, follow(rule, options)
        decayed = follow(rule, {**options, "weight_decay": 0.1})
        yield f"{block} weight_decay: 0.1 decay_mode: L2", decayed
    for block, schedule in SCHEDULES.items():
        yield f"schedule {{ {block} }}", follow(optim.Adam, {}, schedule=schedule)
    yield "weight_decay: 0.1", follow(optim.AdamW, {"weight_decay": 0.1})
    yield "sgd {} clip { max_norm: 2 }", follow(optim.SGD, {}, clip=2)
    entry = "name: '*.bias' weight_decay: 0 learning_rate: 0.03 adam { beta1: 0.5 }"
    bias = {"weight_decay": 0, "lr": 0.03, "betas": (0.5, 0.999)}
    grouped = follow(optim.AdamW, {"weight_decay": 0.1}, bias=bias)
    yield f"weight_decay: 0.1 parameter {{ {entry} }}", grouped


if __name__ == "__main__":
    lines = (f"{json.dumps(block)}: {json.dumps(weights)}" for block, weights in cases())
    print("{\n" + ",\n".join(lines) + "\n}")
