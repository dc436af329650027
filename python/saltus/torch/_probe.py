"""Watches every operation of one pass of a check."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

from saltus.torch._axes import Guess, distance, length
from saltus.torch._batch import Batch
from saltus.torch._module import BLOCK, span_of
from saltus.torch._operations import matrix_in, with_real_values, writes_in_place
from saltus.torch._values import Factored, Refused, Unbatchable, Varied, functions
from saltus.torch._weights import Weight

Function = Callable[..., Any]


# What a tensor was computed from.
ROUTED, VARIED, POOLED = 1, 2, 4


class Probe(TorchDispatchMode):  # type: ignore[misc]
    """Watches one pass. It refuses a use of a parameter that does not go through the batch."""

    def __init__(self, weights: Sequence[Weight], guess: Guess | None, training: bool) -> None:
        super().__init__()
        self.guess = guess
        self.axis: int | None = None
        # The last result with rows. It tells more than outputs that are discrete or hidden.
        self.witness: tuple[Tensor, int] | None = None
        self.refusal: Refused | None = None
        self.saw_weights = False
        self.drew_at_random = False
        self.rounding = 0.0
        self._training = training
        self._depth = 0
        self._marks = WeakIdKeyDictionary()
        self._by_storage: dict[int, list[Weight]] = {}
        for weight in weights:
            self._by_storage.setdefault(weight.mean.untyped_storage().data_ptr(), []).append(weight)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise torch imports its compiler, which takes over a second."""
        return False

    def __torch_dispatch__(
        self,
        func: Function,
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        inputs = [one for one in tree_leaves((args, kwargs)) if isinstance(one, Tensor)]
        if self._depth == 0:
            self._inspect(func, inputs)
        result = func(*args, **(kwargs or {}))
        marks = ROUTED if chooses_rows(func, args, kwargs or {}) else 0
        for tensor in inputs:
            marks |= self._marks.get(tensor, 0)
        for tensor in filter(is_dense, tree_leaves(result)):
            self.rounding = max(self.rounding, rounding_of(tensor))
            pools = self._depth == 0 and tensor.numel() == 1 and any(map(self._is_varied, inputs))
            if marks:
                self._marks[tensor] = marks | (POOLED if pools else 0)
        return result

    def note(self, tensor: Tensor, axis: int | None) -> None:
        """For a plain operand. Rows that were chosen by value may line up now, but not later."""
        if self._marks.get(tensor, 0) & ROUTED:
            raise Unbatchable("the rows were chosen by their values, as in a mixture of experts")
        self.axis = axis

    def require_unpooled(self, outputs: list[Tensor]) -> None:
        """A maximum or a norm of the whole batch may have no effect now, but have one later."""
        if any(self._marks.get(one, 0) & POOLED for one in outputs):
            raise Unbatchable("the module computes one number from the rows of the whole batch")

    def watch(
        self,
        batch: Batch,
        origin: Weight,
        func: Function,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        self._depth += 1
        self.saw_weights = True
        self.axis = None
        try:
            if self.guess is None or self._depth > 1:
                result = batch.compute(origin, func, args, kwargs)
            else:
                result = verified(batch, origin, func, args, kwargs)
        finally:
            self._depth -= 1
        if self.axis is not None and type(result) is Tensor:
            self.witness = result, self.axis
            self._marks[result] = self._marks.get(result, 0) | VARIED
        return result

    def _inspect(self, func: Any, inputs: list[Tensor]) -> None:
        name = func.overloadpacket.__name__
        if torch.Tag.nondeterministic_seeded in func.tags and "attention" not in name:
            self.drew_at_random = True
            if self._training and name in ("bernoulli_", "native_dropout"):
                self.refusal = Refused(
                    "the model is in training mode, so its dropout would hide the differences "
                    "between the members; call model.eval() first"
                )
        if weight := next(filter(None, map(self._weight_in, inputs)), None):
            self.refusal = Refused(
                f"{weight.name} reaches {func} where Saltus cannot perturb it, such as in "
                "TorchScript, an extension, an autograd.Function that returns it, torch.tensor, "
                "or a view from before the run; use it directly, or leave it out of `parameters`"
            )
        if self.refusal is not None:
            raise self.refusal

    def _is_varied(self, tensor: Tensor) -> bool:
        return bool(self._marks.get(tensor, 0) & VARIED and tensor.is_floating_point())

    def _weight_in(self, tensor: Any) -> Weight | None:
        if isinstance(tensor, Varied):
            return tensor.varied.origin
        if type(tensor) not in (Tensor, nn.Parameter) or not is_dense(tensor):
            return None
        start, end = span_of(tensor)
        for weight in self._by_storage.get(tensor.untyped_storage().data_ptr(), ()):
            if start < span_of(weight.mean)[1] and weight.mean.data_ptr() < end:
                return weight
        return None


def chooses_rows(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    name = func.overloadpacket.__name__
    if name == "index":
        return any(one is not None and one.dtype == torch.bool for one in args[1])
    if name in ("sort", "argsort", "topk"):
        place = 2 if name == "topk" else 1
        dim = args[place] if len(args) > place else kwargs.get("dim", -1)
        return dim in (0, -args[0].ndim)
    return "nonzero" in name or "unique" in name or name in ("masked_select", "argwhere")


def is_dense(tensor: Any) -> bool:
    plain = isinstance(tensor, Tensor) and tensor.layout == torch.strided and not tensor.is_nested
    return plain and tensor.numel() > 0


def verified(
    batch: Batch, origin: Weight, func: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Runs an operation for members that are all alike, and compares it with torch's own."""
    before = args
    if writes_in_place(func, kwargs) and type(args[0]) is Tensor:
        before = (args[0].clone(), *args[1:])
    with torch.random.fork_rng(gpus_of([origin])):
        result = batch.compute(origin, func, args, kwargs)
    got = tree_leaves(result)
    if any(isinstance(one, Varied) and isinstance(one.varied, Factored) for one in got):
        return result
    if smaller := narrowed(func, args, kwargs):
        before, got = smaller, [batch.compute(origin, func, smaller, kwargs)]
    real_args, real_kwargs = with_real_values((before, kwargs))
    expected = tree_leaves(func(*real_args, **real_kwargs))
    for mine, theirs in zip(with_real_values(got), expected, strict=True):
        if isinstance(theirs, Tensor) and not agrees(mine, theirs, origin):
            raise Unbatchable("the batched result differs from that of really perturbed weights")
    return result


PRODUCTS = {**dict.fromkeys(functions("matmul", "__matmul__", "mm"), 1), torch.addmm: 2}


def narrowed(func: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Arguments with only a part of a large matrix, so that its real copy is small. Or none."""
    place = PRODUCTS.get(func, 1)
    matrix = matrix_in(args[place]) if len(args) > place else None
    if matrix is None or matrix.like.numel() <= BLOCK or any(map(torch.is_tensor, kwargs.values())):
        return ()
    part = slice(max(1, BLOCK // matrix.like.shape[0 if func in PRODUCTS else 1]))
    if func is nn.functional.embedding:
        return args[0] % part.stop, matrix.sliced(part).tensor(), *args[2:]
    if func is nn.functional.linear:
        biases = [None if bias is None else bias[part] for bias in args[2:]]
        return args[0], matrix.sliced(part).tensor(), *biases
    if func in PRODUCTS:
        biases = [bias[..., part] for bias in args[: place - 1]]
        return *biases, args[place - 1], matrix.sliced(slice(None), part).tensor()
    return ()


def agrees(mine: Tensor, theirs: Tensor, origin: Weight) -> bool:
    if (mine.shape, mine.dtype) != (theirs.shape, theirs.dtype):
        return False
    rounding = max(rounding_of(mine), rounding_of(origin.mean))
    if torch.is_autocast_enabled(mine.device.type):
        rounding = max(rounding, rounding_of(mine.new_empty(0, dtype=torch.bfloat16)))
    return bool(distance(mine, theirs) <= rounding * length(theirs))


def rounding_of(tensor: Tensor) -> float:
    """How far two ways to compute it may differ, as a share of its length."""
    if not tensor.is_floating_point():
        return 0
    dtype = tensor.dtype
    if dtype == torch.float32 and not tensor.is_cpu:
        dtype = torch.float16  # An accelerator may multiply with so few digits.
    return float(2 * torch.finfo(dtype).eps ** (2 / 3))


def gpus_of(weights: Sequence[Weight]) -> list[int]:
    return sorted({weight.mean.device.index for weight in weights if weight.mean.is_cuda})
