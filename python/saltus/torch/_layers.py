"""The common layers, for all members at once. Each takes the arguments of torch's own function.

One that returns NotImplemented leaves the case to _operations.py.
"""

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn import functional

from saltus.torch import _products
from saltus.torch._axes import split
from saltus.torch._operations import matrix_in
from saltus.torch._values import Factored, Matrix, Varied, functions
from saltus.torch._weights import Weight

if TYPE_CHECKING:
    from saltus.torch._batch import Batch


def stacked(batch: "Batch", tensor: Tensor | None) -> Tensor | None:
    """A varied tensor's values for all members. Anything else stays as it is."""
    if not isinstance(tensor, Varied):
        return tensor
    batch.used.add(tensor.varied.origin)
    return tensor.varied.stacked()


def aligned(batch: "Batch", tensor: Tensor, dimensions: int, trailing: int = 0) -> Tensor:
    """Ready to broadcast against so many dimensions, the first of which runs over the members."""
    values: Tensor = stacked(batch, tensor)
    values = values[(..., *[None] * trailing)] if trailing else values
    if not isinstance(tensor, Varied):
        return values
    count, *shape = values.shape
    return values.view(count, *[1] * (dimensions - values.ndim), *shape)


def product(batch: "Batch", x: Tensor, matrix: Factored, bias: Tensor | None = None) -> Any:
    if bias is not None and bias.shape != matrix.like.shape[:1]:
        return NotImplemented
    origin = matrix.origin
    batch.used.add(origin)
    multiply, place = _products.Linear.of(matrix), (origin.index, "product")
    if isinstance(x, Varied):
        batch.used.add(x.varied.origin)
    elif batch.axis(place, x, features=1) == 0:
        return multiply(x, stacked(batch, bias))
    apart, axis = batch.apart(place, x, features=1)
    return batch.together(origin, multiply(apart, stacked(batch, bias)), axis)


def linear(
    batch: "Batch", origin: Weight, input: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Any:
    if matrix := matrix_in(weight):
        result = product(batch, input, matrix, bias)
        multiply, place = matrix.prepared, (matrix.origin.index, "product")
        usual = multiply is not None and bias is None and type(input) is Tensor
        if usual and batch.axis(place, input, features=1) == 0:
            batch.remember(functional.linear, (input, weight, None), partial(again, matrix))
        return result
    if isinstance(weight, Varied) or isinstance(input, Varied):
        return NotImplemented
    return shifted(batch, origin, functional.linear(input, weight), None, bias, 1)


def again(matrix: Factored, input: Tensor, weight: Tensor, bias: None) -> Tensor:
    return _products.Linear.of(matrix)(input, None)


def matmul(batch: "Batch", origin: Weight, input: Tensor, other: Tensor) -> Any:
    if matrix := matrix_in(other):
        return product(batch, input, matrix.transposed())
    return NotImplemented


def mm(batch: "Batch", origin: Weight, input: Tensor, mat2: Tensor) -> Any:
    return matmul(batch, origin, input, mat2)


def addmm(
    batch: "Batch", origin: Weight, input: Tensor, mat1: Tensor, mat2: Tensor, **scales: float
) -> Any:
    if (matrix := matrix_in(mat2)) and not scales:
        return product(batch, mat1, matrix.transposed(), input)
    return NotImplemented


def lookup(batch: "Batch", ids: Tensor, matrix: Factored) -> Tensor:
    origin = matrix.origin
    batch.used.add(origin)
    apart, axis = batch.apart((origin.index, "lookup"), ids, features=0)
    return batch.together(origin, _products.rows_at(apart, matrix), axis)


def embedding(
    batch: "Batch",
    origin: Weight,
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    *args: object,
    **for_gradients: object,
) -> Any:
    matrix = matrix_in(weight)
    return lookup(batch, input, matrix) if matrix and max_norm is None else NotImplemented


def item(batch: "Batch", origin: Weight, tensor: Tensor, index: Any) -> Any:
    if not (matrix := matrix_in(tensor)):
        return NotImplemented
    parts = index if isinstance(index, tuple) else (index,)
    if 0 < len(parts) <= 2 and all(isinstance(part, slice) for part in parts):
        return matrix.sliced(*parts).tensor()
    if type(index) is Tensor and index.dtype in (torch.int32, torch.int64):
        ids = index.where(index >= 0, index + len(matrix.like))
        return lookup(batch, ids.to(matrix.like.device), matrix)
    return NotImplemented


def index_select(batch: "Batch", origin: Weight, input: Tensor, dim: int, index: Tensor) -> Any:
    matrix = matrix_in(input)
    return lookup(batch, index, matrix) if matrix and dim == 0 and index.ndim else NotImplemented


def pieces(
    func: Callable[..., Any],
    batch: "Batch",
    origin: Weight,
    tensor: Tensor,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """For chunk and split, along a matrix's rows."""
    if not (matrix := matrix_in(tensor)):
        return NotImplemented
    means = func(matrix.like, *args, **kwargs)
    if means[0].shape[1] != matrix.like.shape[1] or len(means) == 1:
        return NotImplemented
    ends = [sum(map(len, means[:count])) for count in range(len(means) + 1)]
    return tuple(matrix.sliced(slice(*ends[i : i + 2])).tensor() for i in range(len(means)))


def transposed(batch: "Batch", origin: Weight, input: Tensor, dim0: int = 0, dim1: int = 1) -> Any:
    matrix = matrix_in(input)
    return matrix.transposed().tensor() if matrix and (dim0 - dim1) % 2 else NotImplemented


def converted(
    func: Callable[..., Any],
    batch: "Batch",
    origin: Weight,
    tensor: Tensor,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """For a change of type, device or memory order."""
    if not isinstance(tensor, Varied) or any(isinstance(one, Varied) for one in args):
        return NotImplemented
    like = func(tensor.varied.like, *args, **kwargs)
    if like is tensor.varied.like:
        return tensor
    if (matrix := matrix_in(tensor)) and like.is_floating_point():
        return matrix.view(like, lambda a, b: (a.to(like), b.to(like))).tensor()
    values: Tensor = stacked(batch, tensor)
    return batch.together(origin, values.to(like), None)


def convolution(
    func: Callable[..., Any],
    batch: "Batch",
    origin: Weight,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Any:
    def convolve(x: Tensor, kernel: Tensor, groups: int) -> Tensor:
        return func(x, kernel, None, stride, padding, dilation, groups)

    if input.ndim != weight.ndim or isinstance(input, Varied):
        return NotImplemented
    space = weight.ndim - 2
    if not isinstance(weight, Varied):
        return shifted(batch, origin, convolve(input, weight, groups), None, bias, space + 1, space)
    if not isinstance(weight.varied, Matrix):
        return NotImplemented
    batch.used.add(origin)
    apart, axis = batch.apart((origin.index, "convolution"), input, features=space + 1)
    result = _products.convolution(apart, weight.varied, groups, convolve)
    if bias is not None:
        result.add_(aligned(batch, bias, result.ndim, space))
    return batch.together(origin, result, axis)


def shifted(
    batch: "Batch",
    origin: Weight,
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    features: int,
    trailing: int = 0,
) -> Tensor:
    """x * weight + bias, written over x if it can be. Both skip the last `trailing` dimensions."""
    result, axis = batch.apart((origin.index, "shift"), x, features)
    result = result.clone() if axis is None else result
    if weight is not None:
        result.mul_(aligned(batch, weight, result.ndim, trailing))
    if bias is not None:
        result.add_(aligned(batch, bias, result.ndim, trailing))
    return batch.together(origin, result, axis)


def layer_norm(
    batch: "Batch",
    origin: Weight,
    input: Tensor,
    normalized_shape: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Any:
    if isinstance(input, Varied):
        return NotImplemented
    plain = functional.layer_norm(input, normalized_shape, eps=eps)
    return shifted(batch, origin, plain, weight, bias, len(normalized_shape))


def rms_norm(
    batch: "Batch",
    origin: Weight,
    input: Tensor,
    normalized_shape: Any,
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Any:
    if isinstance(input, Varied):
        return NotImplemented
    plain = functional.rms_norm(input, normalized_shape, eps=eps)
    return shifted(batch, origin, plain, weight, None, len(normalized_shape))


def channel_norm(
    func: Callable[..., Any],
    batch: "Batch",
    origin: Weight,
    input: Tensor,
    *args: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    **kwargs: Any,
) -> Any:
    if any(isinstance(one, Varied) for one in (input, *args, *kwargs.values())):
        return NotImplemented
    plain = func(input, *args, **kwargs)
    return shifted(batch, origin, plain, weight, bias, input.ndim - 1, input.ndim - 2)


def elementwise(
    func: Callable[..., Any], batch: "Batch", origin: Weight, *args: Any, **kwargs: Any
) -> Any:
    """For a varied tensor and a plain one that has at least as many dimensions."""
    if len(args) != 2 or not all(isinstance(one, Tensor) and one.ndim for one in args):
        return NotImplemented
    varied, plain = args if isinstance(args[0], Varied) else args[::-1]
    if isinstance(plain, Varied) or (own := varied.varied.like).ndim > plain.ndim:
        return NotImplemented
    axis = batch.axis((origin.index, "elementwise"), plain)
    if axis is None or (axis - plain.ndim + own.ndim >= 0 and own.shape[axis - plain.ndim] != 1):
        return NotImplemented
    apart = split(plain, axis, batch.count)
    values = aligned(batch, varied, apart.ndim)
    shape, first = apart.shape, varied is args[0]

    def way(left: Tensor, right: Tensor) -> Tensor:
        operands = (values, right.view(shape)) if first else (left.view(shape), values)
        return func(*operands, **kwargs).flatten(0, 1)

    if axis == 0 and not kwargs and origin.rows == 0:
        batch.remember(func, args, way)
    operands = (values, apart) if first else (apart, values)
    return batch.together(origin, func(*operands, **kwargs), axis)


def in_place(
    func: Callable[..., Any],
    batch: "Batch",
    origin: Weight,
    target: Tensor,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """`func` is the operation's other form, which makes a new tensor."""
    if isinstance(target, Varied):
        return NotImplemented
    result = batch.compute(origin, func, (target, *args), kwargs)
    return NotImplemented if isinstance(result, Varied) else target.copy_(result)


def attention(
    batch: "Batch",
    origin: Weight,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """For a learnt bias in the mask, as T5 has."""
    if any(isinstance(one, Varied) for one in (query, key, value)):
        return NotImplemented
    apart, axis = batch.apart((origin.index, "attention"), query, features=2)
    if axis != 0:
        return NotImplemented
    mask = aligned(batch, attn_mask, apart.ndim)
    mask = mask.expand(*apart.shape[:2], *mask.shape[2:]).flatten(0, 1)
    return functional.scaled_dot_product_attention(query, key, value, mask, *args, **kwargs)


def multi_head_attention(
    batch: "Batch", origin: Weight, query: Tensor, *args: Any, **kwargs: Any
) -> Any:
    """Runs torch's own code, in which the rows are always the second dimension."""
    if query.ndim != 3 or batch.axis((origin.index, "heads"), query, features=1) != 1:
        return NotImplemented

    def by_rows(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        rows = x.view(-1, *query.shape[1:])
        return functional.linear(rows, weight, bias).view(len(x), -1)

    inner = functional.multi_head_attention_forward
    names = {**inner.__globals__, "has_torch_function": lambda _: False, "linear": by_rows}
    batch.fixed_axis = 1
    try:
        return FunctionType(inner.__code__, names, None, inner.__defaults__)(query, *args, **kwargs)
    finally:
        batch.fixed_axis = None


def for_each(layer: Callable[..., Any], funcs: list[Callable[..., Any]]) -> dict[Any, Any]:
    return {func: partial(layer, func) for func in funcs}


ARITHMETIC = ("add", "sub", "mul", "div")
CONVERSIONS = ("to", "type_as", "float", "double", "half", "bfloat16", "contiguous")
LAYERS: dict[Callable[..., Any], Callable[..., Any]] = {
    functional.linear: linear,
    functional.embedding: embedding,
    functional.layer_norm: layer_norm,
    functional.rms_norm: rms_norm,
    functional.scaled_dot_product_attention: attention,
    functional.multi_head_attention_forward: multi_head_attention,
    Tensor.__getitem__: item,
    **dict.fromkeys(functions("matmul", "__matmul__"), matmul),
    **dict.fromkeys(functions("mm"), mm),
    **dict.fromkeys(functions("addmm"), addmm),
    **dict.fromkeys(functions("index_select"), index_select),
    **dict.fromkeys(functions("t", "T", "mT", "transpose"), transposed),
    **for_each(pieces, functions("chunk", "split")),
    **for_each(converted, [getattr(Tensor, name) for name in CONVERSIONS]),
    **for_each(convolution, functions("conv1d", "conv2d", "conv3d")),
    **for_each(
        channel_norm, [functional.batch_norm, functional.group_norm, functional.instance_norm]
    ),
    **for_each(elementwise, functions(*ARITHMETIC)),
    **{
        getattr(Tensor, f"{name}_"): partial(in_place, getattr(Tensor, name)) for name in ARITHMETIC
    },
}
