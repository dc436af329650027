"""What Saltus needs to know of a user's module, and the modules that it refuses."""

import difflib
import zlib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import pairwise
from statistics import median

import torch
from torch import Tensor, nn

TYPES = (torch.float32, torch.bfloat16, torch.float16, torch.float64)
# A temporary copy of a large tensor is made in blocks of this many values.
BLOCK = 1 << 18


def require_module(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise ValueError(f"the model must be a torch.nn.Module, not a {type(model).__name__}")
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        raise ValueError(
            f"pass model.module, without the {type(model).__name__} around it; "
            "Saltus shares the population among processes by itself"
        )


def choose_parameters(model: nn.Module, patterns: str | Iterable[str] | None) -> dict[str, Tensor]:
    """By their first names. A pattern may also match another name of a tied parameter."""
    every = {name: one for name, one in model.named_parameters() if nonempty(one)}
    if patterns is None:
        wanted = [one for one in every.values() if one.requires_grad]
        wanted = wanted or [one for one in every.values() if one.is_floating_point()]
    else:
        aliases = dict(model.named_parameters(remove_duplicate=False))
        listed = [patterns] if isinstance(patterns, str) else patterns
        wanted = [aliases[name] for pattern in listed for name in matches(pattern, list(aliases))]
    ids = set(map(id, wanted))
    chosen = {name: one for name, one in every.items() if id(one) in ids}
    if not chosen:
        raise ValueError("there is no parameter to train")
    require_trainable(chosen)
    for name, module in model.named_modules():
        if isinstance(module, torch.jit.ScriptModule) and ids & set(map(id, module.parameters())):
            raise ValueError(
                f"{name or 'the model'} is TorchScript, in which Saltus cannot see how a "
                "parameter is used; pass the plain module"
            )
    return chosen


def nonempty(parameter: Tensor) -> bool:
    return isinstance(parameter, nn.UninitializedParameter) or parameter.numel() > 0


def matches(pattern: object, names: list[str]) -> list[str]:
    if not isinstance(pattern, str):
        raise ValueError(
            f"`parameters` takes patterns of names, such as '*.weight', "
            f"and not a {type(pattern).__name__}"
        )
    found = [name for name in names if fnmatchcase(name, pattern.replace("[", "[[]"))]
    if not found:
        nearest = ", ".join(difflib.get_close_matches(pattern, names, cutoff=0))
        raise ValueError(f"{pattern!r} matches no parameter; the nearest names are {nearest}")
    return found


def require_trainable(parameters: dict[str, Tensor]) -> None:
    for name, one in parameters.items():
        if isinstance(one, nn.UninitializedParameter):
            raise ValueError(f"{name} has no shape yet; call the lazy module once before the run")
        if one.is_meta:
            raise ValueError(f"{name} is on the meta device, so it has no values")
        if type(one) is not nn.Parameter or one.layout != torch.strided or one.dtype not in TYPES:
            raise ValueError(
                f"{name} is a {type(one).__name__} of {one.dtype} and {one.layout}, but only a "
                "plain floating-point Parameter can be trained; leave it out of `parameters`"
            )
        if one.is_inference():
            raise ValueError(f"{name} was made in inference mode, so it cannot be changed")
    spans = sorted((str(one.device), *span_of(one), name) for name, one in parameters.items())
    for (device, _, end, first), (next_device, start, _, second) in pairwise(spans):
        if device == next_device and start < end:
            raise ValueError(
                f"{first} and {second} share memory but are two Parameters; "
                "to tie them, assign the same Parameter to both"
            )


def span_of(tensor: Tensor) -> tuple[int, int]:
    """The address of its first byte, and the address after its last."""
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size()


def differs_in_training(module: nn.Module) -> bool:
    if isinstance(module, nn.modules.dropout._DropoutNd):
        return bool(module.p > 0)
    if isinstance(module, nn.modules.batchnorm._NormBase):
        return bool(module.track_running_stats)
    return isinstance(module, nn.RReLU) or any(
        isinstance(value, float) and value > 0 and "drop" in name
        for name, value in vars(module).items()
    )


def require_evaluation_mode(modules: dict[str, nn.Module]) -> None:
    for name, module in modules.items():
        if module.training:
            harm = (
                "its running statistics would follow the perturbed members"
                if isinstance(module, nn.modules.batchnorm._NormBase)
                else "its dropout would hide the differences between the members"
            )
            raise ValueError(
                f"{name or 'the model'} ({type(module).__name__}) is in training mode, so {harm}; "
                "call model.eval() first"
            )


def typical_size(parameters: Iterable[Tensor]) -> float:
    """The median of the matrices' root mean squares. A matrix of zeros says nothing."""
    samples = [one.detach().flatten()[:BLOCK] for one in parameters if one.ndim > 1]
    sizes = [float(sample.float().square().mean().sqrt()) for sample in samples]
    return median([size for size in sizes if size > 0] or [0.0])


def buffer_stamps(model: nn.Module) -> dict[str, tuple[int, int]]:
    """They change when a buffer that belongs in the state_dict is written or replaced."""
    saved = model.state_dict(keep_vars=True)
    return {
        name: (id(one), 0 if one.is_inference() else one._version)
        for name, one in model.named_buffers()
        if name in saved
    }


def checksum(model: nn.Module) -> int:
    """Of every floating-point value as float32, so it is the same on any device."""
    total = 0
    seen = set()
    for _, tensor in sorted(model.state_dict(keep_vars=True).items()):
        if type(tensor) not in (Tensor, nn.Parameter) or id(tensor) in seen:
            continue
        seen.add(id(tensor))
        if tensor.dtype in TYPES and tensor.layout == torch.strided and not tensor.is_meta:
            for block in tensor.detach().flatten().split(BLOCK):
                total = zlib.crc32(block.float().cpu().contiguous().numpy(), total)
    return total
