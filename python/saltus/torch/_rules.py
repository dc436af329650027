"""The optimizers' directions on a tensor's own device. docs/optimizers.md defines them.

Each takes the adjusted gradient h, which it may overwrite, and returns the direction x.
"""

from collections.abc import Callable

import torch
from torch import Tensor


class State:
    """One tensor's settings and arrays. An array exists from its first use."""

    def __init__(self, master: Tensor, settings: dict[str, float]) -> None:
        self.master = master
        self.settings = settings
        self.arrays: dict[str, Tensor] = {}

    def __getitem__(self, setting: str) -> float:
        return self.settings.get(setting, 0.0)

    def array(self, name: str, start: float = 0) -> Tensor:
        if name not in self.arrays:
            with torch.inference_mode(False):
                self.arrays[name] = torch.full_like(self.master, start)
        return self.arrays[name]

    def average_square(self, name: str, values: Tensor, decay: float, start: float = 0) -> Tensor:
        return self.array(name, start).mul_(decay).addcmul_(values, values, value=1 - decay)

    def with_momentum(self, direction: Tensor) -> Tensor:
        if not self["momentum"]:
            return direction
        return direction.copy_(self.array("velocity").mul_(self["momentum"]).add_(direction))

    def correction(self, beta: str, count: int) -> float:
        return 1 - self[beta] ** count if self["bias_correction"] else 1.0


def sgd(h: Tensor, state: State, count: int) -> Tensor:
    """With a momentum. Without one, _steps.py needs no direction."""
    velocity = state.array("velocity").mul_(state["momentum"]).add_(h, alpha=1 - state["dampening"])
    return h.add_(velocity, alpha=state["momentum"]) if state["nesterov"] else h.copy_(velocity)


def adam(h: Tensor, state: State, count: int) -> Tensor:
    first = state.array("velocity").lerp_(h, 1 - state["beta1"])
    second = state.average_square("square", h, state["beta2"])
    root = torch.div(second, state.correction("beta2", count), out=h).sqrt_().add_(state["epsilon"])
    return torch.div(first, root, out=h).div_(state.correction("beta1", count))


def adamax(h: Tensor, state: State, count: int) -> Tensor:
    first = state.array("velocity").lerp_(h, 1 - state["beta1"])
    peak = state.array("peak").mul_(state["beta2"])
    torch.maximum(peak, h.abs_().add_(state["epsilon"]), out=peak)
    return torch.div(first, peak, out=h).div_(state.correction("beta1", count))


def adagrad(h: Tensor, state: State, count: int) -> Tensor:
    total = state.array("square").addcmul_(h, h)
    return state.with_momentum(h.div_(total.sqrt().add_(state["epsilon"])))


def rmsprop(h: Tensor, state: State, count: int) -> Tensor:
    variance = state.average_square("square", h, state["alpha"], start=state["tensorflow"]).clone()
    if state["centered"]:
        center = state.array("center").lerp_(h, 1 - state["alpha"])
        variance.addcmul_(center, center, value=-1).clamp_(min=0)
    if state["tensorflow"]:
        return state.with_momentum(h.div_(variance.add_(state["epsilon"]).sqrt_()))
    return state.with_momentum(h.div_(variance.sqrt_().add_(state["epsilon"])))


def adadelta(h: Tensor, state: State, count: int) -> Tensor:
    square = state.average_square("square", h, state["alpha"])
    h.mul_((state.array("delta") + state["epsilon"]).div_(square + state["epsilon"]).sqrt_())
    state.average_square("delta", h, state["alpha"])
    return state.with_momentum(h)


# clip_up needs all tensors at once, so _steps.py has it.
DIRECTIONS: dict[str, Callable[[Tensor, State, int], Tensor]] = {
    "sgd": sgd,
    "adam": adam,
    "adamax": adamax,
    "lamb": adam,
    "adagrad": adagrad,
    "rmsprop": rmsprop,
    "adadelta": adadelta,
}
