"""The noise of the members that share one call of the reward."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

import torch
from torch import Tensor

from saltus import _core
from saltus.torch._weights import Weight


class Noise:
    """Draws a tensor's noise when it is first used, and keeps up to `limit` bytes.

    A matrix of member m is its mean plus sign * sum(a b^T), with the factors of draw
    m // len(signs) and the sign signs[m % len(signs)]. Sigma is part of b.
    """

    def __init__(
        self, plan: _core.WeightlessPlan, generation: int, members: range, limit: int
    ) -> None:
        self.plan = plan
        self.generation = generation
        self.members = members
        self.limit = limit
        self.count = len(members)
        self.signs: tuple[int, ...] = (1,)
        if plan.mirrored:
            self.signs = tuple((-1) ** member for member in members[:2])
        self.draws = self.count // len(self.signs)
        self._first_draw = members.start // 2 if plan.mirrored else members.start
        self._sigma = plan.sigma(generation)
        self._kept: dict[object, tuple[Tensor, ...]] = {}
        self._room = limit

    def of_member(self, place: int) -> "Noise":
        return Noise(self.plan, self.generation, self.members[place : place + 1], 0)

    def factors(self, weight: Weight) -> tuple[Tensor, ...]:
        """A matrix's a, of [draws, rank, rows], and b, of [draws, rank, columns]."""
        if kept := self._kept.get(weight):
            return kept
        pairs = self._scaled(weight, slice(0, self.draws)).to(weight.mean.dtype)
        return self._keep(weight, weight.factors(pairs), pairs.nbytes)

    def keeps(self, weight: Weight) -> bool:
        return weight in self._kept

    def factors_in_runs(self, weight: Weight) -> Iterator[tuple[slice, tuple[Tensor, ...]]]:
        """The same for a few draws at a time, if all of them would not fit."""
        if self.keeps(weight) or weight.draw_bytes * self.draws <= self._room:
            yield slice(0, self.draws), self.factors(weight)
            return
        for run in weight.runs(self.draws, self.limit // 8):
            yield run, weight.factors(self._scaled(weight, run).to(weight.mean.dtype))

    def stacked(self, weight: Weight) -> Tensor:
        """Every member's own copy of the tensor, along a new first dimension."""
        if kept := self._kept.get((weight, "stacked")):
            return kept[0]
        a, b = weight.factors(self._scaled(weight, slice(0, self.draws)))
        change = outer_sum(a, b) if weight.rows else b
        signs = self.signs_like(change)
        copies = torch.addcmul(weight.master.view(-1), change.flatten(1)[:, None], signs)
        copies = copies.view(self.count, *weight.mean.shape).to(weight.mean.dtype)
        return self._keep((weight, "stacked"), (copies,), copies.nbytes)[0]

    def real(self, weight: Weight) -> Tensor:
        """The first member's own copy of the tensor."""
        if kept := self._kept.get((weight, "real")):
            return kept[0]
        a, b = weight.factors(self._scaled(weight, slice(0, 1))[0])
        copy = weight.master.clone()
        if weight.rows:
            copy.view(weight.rows, -1).addmm_(a.T, b, alpha=self.signs[0])
        else:
            copy.view(-1).add_(b[0], alpha=self.signs[0])
        copy = copy.to(weight.mean.dtype)
        return self._keep((weight, "real"), (copy,), copy.nbytes)[0]

    def signs_like(self, tensor: Tensor) -> Tensor:
        """As a column."""
        return sign_column(self.signs, tensor.dtype, tensor.device)

    def fill(self, weights: Sequence[Weight]) -> list[Tensor]:
        """Draws what fits, without touching the weights, which may be taking a step."""
        for weight in weights:
            if weight.draw_bytes * self.draws <= self._room:
                pairs = self._scaled(weight, slice(0, self.draws))
                if weight.rows:
                    pairs = pairs.to(weight.mean.dtype)
                    self._keep(weight, weight.factors(pairs), pairs.nbytes)
                else:
                    self._keep((weight, "scaled"), (pairs,), pairs.nbytes)
        return [kept[0] for kept in self._kept.values()]

    def forget(self) -> None:
        self._kept.clear()
        self._room = self.limit

    def _unscaled(self, weight: Weight, run: slice) -> Tensor:
        return weight.draw(self.generation, self._first_draw + run.start, run.stop - run.start)

    def _scaled(self, weight: Weight, run: slice) -> Tensor:
        if kept := self._kept.get((weight, "scaled")):
            return kept[0][run]
        pairs = self._unscaled(weight, run)
        pairs[..., weight.settings.b_offset :].mul_(self._sigma / math.sqrt(weight.rank))
        return pairs

    def _keep(self, key: object, tensors: tuple[Tensor, ...], size: int) -> tuple[Tensor, ...]:
        if size <= self._room:
            self._room -= size
            self._kept[key] = tensors
        return tensors


class Uniform(Noise):
    """Has the shapes of another noise, but gives every member the noise of its last member."""

    def __init__(self, other: Noise) -> None:
        super().__init__(other.plan, other.generation, other.members, other.limit)
        self._room = 0
        self.signs = other.signs[-1:] * len(other.signs)

    def _unscaled(self, weight: Weight, run: slice) -> Tensor:
        last = super()._unscaled(weight, slice(self.draws - 1, self.draws))
        return last.repeat(run.stop - run.start, 1, 1)


class Prefetcher:
    """Draws the next members' noise and sends it, while an accelerator scores these members."""

    def __init__(self, weights: Sequence[Weight]) -> None:
        self._weights = weights
        devices = {weight.mean.device for weight in weights}
        self._streams = {one: torch.cuda.Stream(one) for one in devices if one.type == "cuda"}
        self._thread = ThreadPoolExecutor(1, "saltus-noise")
        self._next: tuple[Noise, Future[list[Tensor]]] | None = None

    def exchange(self, wanted: Noise, following: Noise) -> Noise:
        """Returns `wanted`, or its equal that is drawn already, and starts on `following`."""
        if self._next is not None:
            noise, job = self._next
            tensors = job.result()
            if (noise.generation, noise.members) == (wanted.generation, wanted.members):
                wanted = noise
                for tensor in tensors:
                    if tensor.is_cuda:
                        tensor.record_stream(torch.cuda.current_stream(tensor.device))
        self._next = following, self._thread.submit(self._fill, following)
        return wanted

    def close(self) -> None:
        self._thread.shutdown()
        self._next = None

    def _fill(self, noise: Noise) -> list[Tensor]:
        # The current stream belongs to the thread.
        for stream in self._streams.values():
            torch.cuda.set_stream(stream)
        tensors = noise.fill(self._weights)
        for stream in self._streams.values():
            stream.synchronize()
        return tensors


def outer_sum(a: Tensor, b: Tensor) -> Tensor:
    """Each draw's matrix, of [draws, rows, columns]."""
    total = a[:, 0, :, None] * b[:, :1]
    return total.baddbmm_(a[:, 1:].mT, b[:, 1:]) if a.shape[1] > 1 else total


@cache
def sign_column(signs: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.tensor(signs, dtype=dtype, device=device)[:, None]
