"""Undoes what the passes of a check do to a module that has state."""

import inspect
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from saltus.torch._probe import is_dense

# Anything larger or further from a module is taken to be constant data.
MOST_VALUES = 1 << 22
MOST_ITEMS = 10_000
DEPTH = 4


def used_by(hook: Any) -> list[Any]:
    """What a hook could write its results into."""
    if isinstance(hook, MethodType):
        return [hook.__self__]
    if not isinstance(hook, FunctionType):
        return [hook]
    names = inspect.getclosurevars(hook)
    return [*names.nonlocals.values(), *names.globals.values()]


def reachable(module: nn.Module) -> Iterator[Any]:
    """The containers, arrays and tensors in the attributes of its modules, and of their hooks."""
    level: list[Any] = [vars(one) for one in module.modules()]
    for one in module.modules():
        for hook in (*one._forward_hooks.values(), *one._forward_pre_hooks.values()):
            level += used_by(hook)
    seen: set[int] = set()
    for _ in range(DEPTH):
        fresh = {id(one): one for one in level if id(one) not in seen}
        seen.update(fresh)
        level = []
        for one in fresh.values():
            if isinstance(one, Tensor | np.ndarray):
                yield one
            elif isinstance(one, dict | list | deque | set | tuple):
                if len(one) <= MOST_ITEMS:
                    yield one
                    level += one.values() if isinstance(one, dict) else one
            elif hasattr(one, "__dict__") and not isinstance(one, type | ModuleType | FunctionType):
                level.append(vars(one))


def items_of(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)


def refill(container: Any, items: list[Any]) -> None:
    container.clear()
    if isinstance(container, dict):
        container.update(zip(items[: len(items) // 2], items[len(items) // 2 :], strict=True))
    elif isinstance(container, set):
        container.update(items)
    else:
        container.extend(items)


@contextmanager
def state_kept(module: nn.Module) -> Iterator[None]:
    found = list(reachable(module))
    lists = [(one, items_of(one)) for one in found if isinstance(one, dict | list | deque | set)]
    tensors = [one for one in found if type(one) is Tensor and is_dense(one) and not one.is_meta]
    arrays = [one for one in found if isinstance(one, np.ndarray) and one.flags.writeable]
    tensor_copies = [(one, one.clone()) for one in tensors if one.numel() <= MOST_VALUES]
    array_copies = [(one, one.copy()) for one in arrays if one.size <= MOST_VALUES]
    try:
        yield
    finally:
        for container, items in lists:
            if list(map(id, items_of(container))) != list(map(id, items)):
                refill(container, items)
        for tensor, values in tensor_copies:
            if not torch.equal(tensor, values):
                tensor.copy_(values)
        for array, values in array_copies:
            array[...] = values
