"""Any of torch's operations on varied tensors. _layers.py has faster ways for the common ones."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_map, tree_map_only, tree_unflatten

from saltus.torch._axes import join, split
from saltus.torch._values import Factored, Refused, Stack, Unbatchable, Varied, functions
from saltus.torch._weights import Weight

if TYPE_CHECKING:
    from saltus.torch._batch import Batch

Function = Callable[..., Any]

ALIASES = frozenset(functions("data", "detach"))
MEMORY = frozenset(functions("data_ptr", "untyped_storage", "storage", "__cuda_array_interface__"))
# Each takes only the shape, the type or the device from the argument at this place.
BORROWERS = {
    **dict.fromkeys(functions("new_zeros", "new_ones", "new_full", "new_empty", "new_tensor"), 0),
    **dict.fromkeys(functions("zeros_like", "ones_like", "full_like", "empty_like"), 0),
    **dict.fromkeys(functions("rand_like", "randn_like"), 0),
    **dict.fromkeys(functions("type_as", "to", "view_as", "reshape_as", "expand_as"), 1),
}
SPREADERS = frozenset(functions("expand", "expand_as", "repeat", "tile", "broadcast_to"))
OPERATORS_IN_PLACE = {"__setitem__", "__set__", "__iand__", "__ior__", "__ixor__", "__ipow__"}


def name_of(func: Function) -> str:
    name = getattr(func, "__name__", type(func).__name__)
    return str(func.__self__.__name__) if name == "__get__" else name  # type: ignore[attr-defined]


def writes_in_place(func: Function, kwargs: dict[str, Any]) -> bool:
    name = name_of(func)
    by_name = name in OPERATORS_IN_PLACE or (name.endswith("_") and not name.endswith("__"))
    return by_name or kwargs.get("inplace") is True


def with_real_values(tree: Any) -> Any:
    return tree_map_only(Varied, lambda one: one.varied.real(), tree)


def run(
    batch: "Batch", origin: Weight, func: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if func in ALIASES:
        return args[0].varied.tensor()
    if func in MEMORY:
        raise Refused(
            f"{name_of(func)} reads the memory of {origin.name}, as a custom kernel does, but only "
            "the unperturbed values are there; use torch's operations, or leave it out of "
            "`parameters`; to save the model, do so outside the reward and `with members:`"
        )
    place = BORROWERS.get(func, len(args))
    if place < len(args) and isinstance(args[place], Varied):
        return func(*args[:place], args[place].varied.like, *args[place + 1 :], **kwargs)
    in_place = writes_in_place(func, kwargs) or kwargs.get("out") is not None
    if in_place:
        target = kwargs.get("out", args[0] if args else None)
        if isinstance(target, Varied) and not isinstance(target.varied, Stack):
            raise Refused(
                f"{name_of(func)} changes {origin.name} inside the reward; only Saltus may change "
                "a trained parameter during a run"
            )
    batch.used.update(
        one.varied.origin for one in tree_flatten((args, kwargs))[0] if isinstance(one, Varied)
    )
    if batch.count == 1:
        args, kwargs = with_real_values((args, kwargs))
        return func(*args, **kwargs)
    if in_place:
        raise Unbatchable("the operation writes in place")
    result = mapped(batch, origin, func, args, kwargs)
    return over_rows(batch, result) if func in SPREADERS else result


def mapped(
    batch: "Batch", origin: Weight, func: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Through torch.vmap, with a copy of each varied value for each member."""
    leaves, structure = tree_flatten((args, kwargs))
    apart: dict[int, Tensor] = {}
    axes = []
    for place, leaf in enumerate(leaves):
        if isinstance(leaf, Varied):
            if leaf.varied.batch is not batch:
                raise Unbatchable("it meets a tensor of other members")
            apart[place] = leaf.varied.stacked()
        elif isinstance(leaf, Tensor):
            axis = batch.axis((origin.index, func, place), leaf)
            if axis is not None:
                apart[place] = split(leaf, axis, batch.count)
                axes.append(axis)

    def for_one_member(*tensors: Tensor) -> Any:
        own = dict(zip(apart, tensors, strict=True))
        args, kwargs = tree_unflatten([own.get(*pair) for pair in enumerate(leaves)], structure)
        return func(*args, **kwargs)

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "There is a performance drop")
            results = torch.vmap(for_one_member)(*apart.values())
    except (RuntimeError, ValueError):
        # Not every operation works under vmap.
        each = [for_one_member(*tensors) for tensors in zip(*apart.values(), strict=True)]
        results = tree_map(stack, *each)
    axis = axes[0] if axes else None
    return tree_map_only(Tensor, lambda values: batch.together(origin, values, axis), results)


def stack(*results: Any) -> Tensor | None:
    if all(one is None for one in results):
        return None
    if not all(isinstance(one, Tensor) and one.shape == results[0].shape for one in results):
        raise Unbatchable("the result is not a tensor of one shape for all members")
    return torch.stack(results)


def over_rows(batch: "Batch", result: Tensor) -> Tensor:
    """A value that was repeated for every row of the batch becomes each member's own rows."""
    if not isinstance(result, Varied) or batch.axes is None:
        return result
    stack = result.varied
    axis = batch.axis((stack.origin.index, "spread"), stack.like, features=1)
    if axis is None:
        return result
    everyones = stack.stacked().unflatten(axis + 1, (batch.count, -1))
    return join(everyones.diagonal(0, 0, axis + 1).movedim(-1, 0), axis).contiguous()


def matrix_in(tensor: object) -> Factored | None:
    """The factored value that it stands for, if that has two dimensions."""
    value = tensor.varied if isinstance(tensor, Varied) else None
    return value if isinstance(value, Factored) and value.like.ndim == 2 else None
