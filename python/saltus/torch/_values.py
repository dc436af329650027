"""Values that differ between the members, and the tensors that stand for them in a user's code."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from saltus.torch._noise import outer_sum
from saltus.torch._weights import Weight

if TYPE_CHECKING:
    from saltus.torch._batch import Batch

Factors = tuple[Tensor, ...]
ALL = slice(None)


class Unbatchable(Exception):
    """The members cannot share a call. One at a time, they would work."""


class Refused(ValueError):
    """A use of a parameter that no path gets right."""


class Value(ABC):
    """`like` is a plain tensor with the shape, the type and the device of one member's value."""

    def __init__(self, batch: "Batch", origin: Weight, like: Tensor) -> None:
        self.batch = batch
        self.origin = origin
        self.like = like

    @abstractmethod
    def stacked(self) -> Tensor:
        """All members' values, along a new first dimension."""

    @abstractmethod
    def real(self) -> Tensor:
        """The first member's value."""

    def tensor(self) -> Tensor:
        stand_in = Tensor._make_subclass(Varied, self.like)
        stand_in.varied = self
        return stand_in


class Stack(Value):
    """A small value, which every member holds in full."""

    def __init__(self, batch: "Batch", origin: Weight, values: Tensor) -> None:
        super().__init__(batch, origin, values[0])
        self.values = values

    def stacked(self) -> Tensor:
        return self.values

    def real(self) -> Tensor:
        return self.like


class Whole(Value):
    """A trained parameter itself."""

    def stacked(self) -> Tensor:
        if self.origin.rows > 1:
            require_small(self)
        return self.batch.noise.stacked(self.origin)

    def real(self) -> Tensor:
        return self.batch.noise.real(self.origin)


class Factored(Value):
    """A matrix as its mean, `like`, and its factors. `select` makes a view's factors."""

    def __init__(
        self,
        batch: "Batch",
        origin: Weight,
        like: Tensor,
        select: Callable[[Tensor, Tensor], Factors] = lambda a, b: (a, b),
    ) -> None:
        super().__init__(batch, origin, like)
        self.select = select
        self.prepared: Any = None  # For the next product.

    def factors(self) -> Factors:
        return self.select(*self.batch.noise.factors(self.origin))

    def view(self, like: Tensor, select: Callable[[Tensor, Tensor], Factors]) -> "Factored":
        return Factored(self.batch, self.origin, like, lambda a, b: select(*self.select(a, b)))

    def transposed(self) -> "Factored":
        return self.view(self.like.T, lambda a, b: (b, a))

    def sliced(self, rows: slice, columns: slice = ALL) -> "Factored":
        return self.view(self.like[rows, columns], lambda a, b: (a[..., rows], b[..., columns]))

    def stacked(self) -> Tensor:
        require_small(self)
        change = outer_sum(*self.factors())[:, None]
        signs = self.batch.noise.signs_like(change)[..., None]
        return torch.addcmul(self.like, change, signs).flatten(0, 1)

    def real(self) -> Tensor:
        a, b = self.factors()
        return self.like.clone().addmm_(a[0].T, b[0], alpha=self.batch.noise.signs[0])


class Matrix(Whole, Factored):
    """A trained parameter with two dimensions or more."""


def require_small(value: Value) -> None:
    noise = value.batch.noise
    if value.like.nbytes * noise.count > noise.limit:
        raise Unbatchable("each member would need its own copy of the whole tensor")


def functions(*names: str) -> list[Callable[..., Any]]:
    """What torch passes to __torch_function__ for these functions, methods and properties."""
    found: list[Any] = [getattr(home, name, None) for name in names for home in (torch, Tensor)]
    return [
        one if callable(one) else one.__get__
        for one in found
        if hasattr(one, "__get__") or callable(one)
    ]


SHARED_FACTS = frozenset(
    functions(
        *("shape", "dtype", "device", "layout", "ndim", "requires_grad", "grad", "grad_fn"),
        *("is_leaf", "is_cuda", "is_cpu", "is_meta", "is_mps", "is_xpu", "is_sparse", "is_nested"),
        *("is_quantized", "is_mkldnn", "nbytes", "itemsize", "size", "dim", "ndimension", "numel"),
        *("nelement", "stride", "element_size", "is_contiguous", "is_floating_point"),
        *("is_complex", "get_device", "_version", "__len__", "__hash__", "__repr__"),
    )
)


class Varied(Tensor):  # type: ignore[misc]
    """Stands for `varied`, and hands every use of it to that value's batch."""

    varied: Value

    @classmethod
    def __torch_function__(
        cls,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if func in SHARED_FACTS:
            with torch._C.DisableTorchFunctionSubclass():
                return func(*args, **kwargs)
        for argument in args:
            if isinstance(argument, Varied):
                break
        else:
            argument = next(one for one in tree_leaves((args, kwargs)) if isinstance(one, Varied))
        return argument.varied.batch.run(argument.varied.origin, func, args, kwargs)

    def __deepcopy__(self, memo: object) -> "Varied":
        if not isinstance(self.varied, Stack):
            self.__reduce_ex__(memo)
        return self

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise Refused(
            f"{self.varied.origin.name} cannot be copied or saved inside the reward, where it "
            "stands for several members; use members.weights(i), or a callback for the mean"
        )


class Trained(Varied, nn.Parameter):  # type: ignore[misc]
    """The class of a trained parameter, for as long as the module stands for the members."""
