"""Lets the search exchange its few bytes through torch.distributed."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import distributed

Ranks = tuple[int, int, Callable[[bytes, list[int]], bytes]]


def ranks_of(group: Any, device: torch.device) -> Ranks | None:
    """None stands for the default group if there is one, and False for this process alone."""
    started = distributed.is_available() and distributed.is_initialized()
    if group is False or (group is None and not started):
        return None
    if not started or not isinstance(group, distributed.ProcessGroup | None):
        raise ValueError(f"`group` must be a process group of this process, not {group!r}")
    size = distributed.get_world_size(group)
    place = "cpu" if "gloo" in distributed.get_backend(group) else device

    def gather(own: bytes, bounds: list[int]) -> bytes:
        sizes = [end - start for start, end in pairwise(bounds)]
        padded = bytearray(own.ljust(max(1, *sizes)))
        mine = torch.frombuffer(padded, dtype=torch.uint8).to(place)
        parts = [torch.empty_like(mine) for _ in sizes]
        distributed.all_gather(parts, mine, group)
        return b"".join(
            part[:used].cpu().numpy().tobytes() for part, used in zip(parts, sizes, strict=True)
        )

    return (distributed.get_rank(group), size, gather) if size > 1 else None
