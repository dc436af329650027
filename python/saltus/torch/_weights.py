"""A trained parameter, and its noise."""

from collections.abc import Iterator

import torch
from torch import Tensor

from saltus import _core


class Weight:
    """`mean` is the parameter's own memory, as a plain tensor. Steps are taken on `master`."""

    def __init__(
        self,
        name: str,
        parameter: Tensor,
        plan: _core.WeightlessPlan,
        index: int,
        settings: _core.TensorPlan,
    ) -> None:
        self.name = name
        self.parameter = parameter
        self.index = index
        self.settings = settings
        self.rows, self.columns, self.rank = settings.rows, settings.columns, settings.rank
        self.mean = parameter.detach()
        exact = torch.promote_types(parameter.dtype, torch.float32)
        self.master = self.mean.to(exact).contiguous()
        self.draw_bytes = self.rank * settings.pair_size * self.master.element_size()
        self._plan = plan

    def publish(self) -> None:
        if self.master is not self.mean:
            self.mean.copy_(self.master)

    def draw(self, generation: int, first: int, count: int) -> Tensor:
        """Unscaled noise of [count, rank, pair], beside the master and in its type."""
        device = self.master.device
        noise = torch.empty(
            (count, self.rank, self.settings.pair_size),
            dtype=torch.float32,
            device="cpu",
            pin_memory=device.type == "cuda",
        )
        self._plan.draw(generation, self.index, first, noise.numpy())
        return noise.to(device, self.master.dtype, non_blocking=device.type == "cuda")

    def factors(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """Views of a and b in what `draw` gave. A vector's a is empty."""
        offset = self.settings.b_offset
        return pairs[..., : self.rows], pairs[..., offset : offset + self.columns]

    def runs(self, count: int, limit: int) -> Iterator[slice]:
        """Divides draws into runs whose factors take at most `limit` bytes, or one draw."""
        size = max(1, limit // self.draw_bytes)
        return (slice(start, min(start + size, count)) for start in range(0, count, size))


def weights_of(plan: _core.WeightlessPlan, parameters: dict[str, Tensor]) -> list[Weight]:
    """Without the tensors that the config freezes."""
    described = enumerate(zip(plan.shapes, plan.tensors(), strict=True))
    with torch.inference_mode(False):
        return [
            Weight(name, parameters[name], plan, index, settings)
            for index, ((name, _), settings) in described
            if not settings.frozen
        ]


def shape_of(parameter: Tensor) -> list[int]:
    return list(parameter.shape) or [1]
