"""Runs torch's operations for all the members that share a call of the reward."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from saltus.torch import _operations
from saltus.torch._axes import Axes, Unchecked, join, split
from saltus.torch._layers import LAYERS
from saltus.torch._noise import Noise
from saltus.torch._values import Refused, Stack, Trained, Unbatchable, Varied
from saltus.torch._weights import Weight

if TYPE_CHECKING:
    from saltus.torch._probe import Probe


class Batch:
    def __init__(self, noise: Noise, used: set[Weight]) -> None:
        self.noise = noise
        self.count = noise.count
        self.used = used
        self.open = True
        # A user's code may catch the exception, so it is kept too.
        self.failure: Unbatchable | Refused | None = None
        # These two are set during a call of a module, and during its check.
        self.axes: Axes | None = None
        self.probe: Probe | None = None
        # Set inside an operation that defines its own layout, and for one member of a check.
        self.fixed_axis: int | None = None
        # Ways that a layer has found, for the same operands and an input of the same shape.
        self.shortcuts: dict[Hashable, Callable[..., Tensor]] = {}
        self._keyed_axes: list[Axes] = []  # Keeps their ids taken.

    def run(
        self,
        origin: Weight,
        func: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        if not self.open:
            raise Refused(
                f"a tensor computed from {origin.name} is used after the call of the reward that "
                "made it; switch off whatever keeps it, such as a cache in the module"
            )
        if self.shortcuts and not kwargs and (way := self.shortcuts.get(self.key(func, args))):
            return way(*args)
        try:
            if self.probe is not None:
                return self.probe.watch(self, origin, func, args, kwargs)
            return self.compute(origin, func, args, kwargs)
        except (Refused, Unchecked) as error:
            self.failure = error
            raise
        except Unbatchable as error:
            name = _operations.name_of(func)
            self.failure = Unbatchable(f"{origin.name} is used in {name}, where {error}")
            raise self.failure from None

    def compute(
        self,
        origin: Weight,
        func: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        layers = self.count > 1 or self.fixed_axis is not None
        if layers and (layer := LAYERS.get(func)) and "out" not in kwargs:
            result = layer(self, origin, *args, **kwargs)
            if result is not NotImplemented:
                return result
        return _operations.run(self, origin, func, args, kwargs)

    def key(self, func: Callable[..., Any], args: tuple[Any, ...]) -> Hashable:
        """Parameters count by identity, and plain tensors by their shapes."""
        if self.probe is not None or self.fixed_axis is not None:
            return None
        return func, id(self.axes), *[one.shape if type(one) is Tensor else id(one) for one in args]

    def remember(
        self, func: Callable[..., Any], args: tuple[Any, ...], way: Callable[..., Tensor]
    ) -> None:
        """Only for operands that outlive the batch, since an id may be used again."""
        lasting = all(one is None or type(one) in (Tensor, Trained, nn.Parameter) for one in args)
        if lasting and self.axes is not None and (key := self.key(func, args)):
            self.shortcuts[key] = way
            self._keyed_axes.append(self.axes)

    def axis(self, place: Hashable, tensor: Tensor, features: int = 0) -> int | None:
        """The members' axis of a plain tensor. It is not among the last `features` dimensions."""
        shape = tensor.shape
        if len(shape) <= features:
            return None
        if self.fixed_axis is not None:
            return self.fixed_axis
        if self.axes is None:
            if isinstance(tensor, nn.Parameter):
                return None
            raise Unbatchable("it meets other tensors outside any module's forward")
        key = place, len(shape), shape[0] == 1
        if key not in self.axes:
            if self.probe is None or self.probe.guess is None:
                raise Unchecked("a later call took a new path through the module")
            self.axes[key] = self.probe.guess(tensor, len(shape) - features)
        axis = self.axes[key]
        if axis is not None and shape[axis] % self.count:
            raise Unbatchable(f"the shape {tuple(shape)} does not divide among the members")
        if self.probe is not None:
            self.probe.note(tensor, axis)
        return axis

    def apart(self, place: Hashable, tensor: Tensor, features: int) -> tuple[Tensor, int | None]:
        """The tensor with the members along a new first dimension, and the axis for `together`."""
        if isinstance(tensor, Varied):
            return tensor.varied.stacked(), None
        axis = self.axis(place, tensor, features)
        if (
            axis is None
            and self.probe is not None
            and tensor.nbytes * self.count > self.noise.limit
        ):
            raise Unbatchable("a large input has no dimension that runs over the members")
        return split(tensor, axis, self.count), axis

    def together(self, origin: Weight, values: Tensor, axis: int | None) -> Tensor:
        return Stack(self, origin, values).tensor() if axis is None else join(values, axis)
