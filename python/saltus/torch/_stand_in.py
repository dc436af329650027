"""Makes a module stand for several members, and turns it back."""

import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from saltus.torch._axes import Axes, counts_up, divides, repeats
from saltus.torch._batch import Batch
from saltus.torch._checks import Call, Checker
from saltus.torch._noise import Noise
from saltus.torch._probe import gpus_of, is_dense
from saltus.torch._values import Matrix, Trained, Unbatchable, Whole
from saltus.torch._weights import Weight


class StandIn:
    """The first call of each kind is checked. Later calls reuse what that check confirmed."""

    def __init__(self, model: nn.Module, weights: list[Weight]) -> None:
        self.model = model
        self.weights = weights
        self.used: set[Weight] = set()
        self.checks_every_call = False
        self.repeated_rows: set[int] = set()
        self.batch: Batch | None = None
        self.caller: int | None = None  # The thread that is inside a module.
        trained = {id(weight.parameter) for weight in weights}
        self._modules = {
            name or "the model": module
            for name, module in model.named_modules()
            if not trained.isdisjoint(map(id, module.parameters()))
        }
        self._gpus = gpus_of(weights)
        self._confirmed: dict[Hashable, Axes] = {}
        self._lock = threading.Lock()

    @contextmanager
    def for_members(self, noise: Noise, seed: int) -> Iterator[None]:
        if any(type(weight.parameter) is not nn.Parameter for weight in self.weights):
            raise ValueError("the module already stands for other members")
        batch = Batch(noise, self.used)
        with ExitStack() as stack:
            stack.enter_context(torch.no_grad())
            self._seed(stack, seed)
            keep_to_plain_paths(stack)
            previous = [vars(module).get("forward") for module in self._modules.values()]
            stack.callback(self._restore, batch, previous)
            self.batch = batch
            for name, module in self._modules.items():
                vars(module)["forward"] = Forward(self, name, module)
            for weight in self.weights:
                kind = Matrix if weight.rows else Whole
                vars(weight.parameter)["varied"] = kind(batch, weight, weight.mean)
                weight.parameter.__class__ = Trained
            try:
                yield
            except Exception:
                if batch.failure is None:
                    raise
            if batch.failure is not None:
                raise batch.failure

    def restore(self) -> None:
        """Finishes what a second Ctrl-C may have cut short."""
        for weight in self.weights:
            weight.parameter.__class__ = nn.Parameter
            vars(weight.parameter).pop("varied", None)

    def _restore(self, batch: Batch, forwards: list[Any]) -> None:
        batch.open = False
        self.batch = None
        self.restore()
        for module, forward in zip(self._modules.values(), forwards, strict=True):
            if forward is None:
                vars(module).pop("forward", None)
            else:
                vars(module)["forward"] = forward

    def _seed(self, stack: ExitStack, seed: int) -> None:
        """torch.manual_seed would also reseed devices that are not ours, and takes longer."""
        generators = [torch.cuda.default_generators[index] for index in self._gpus]
        for generator in (torch.default_generator, *generators):
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)

    def call(self, forward: "Forward", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """An outermost call of a module. Threads take turns."""
        batch = self.batch
        if batch is None:
            return forward.__wrapped__(*args, **kwargs)
        kind = forward.name, batch.count > 1, *map(kind_of, (*args, *kwargs.values())), *kwargs
        with self._lock:
            try:
                self.caller = threading.get_ident()
                if kind not in self._confirmed or self.checks_every_call:
                    call = Call(forward.name, forward.module, forward.__wrapped__, args, kwargs)
                    self._find_rows(call, batch.count)
                    checker = Checker(batch, self.weights, call)
                    self._confirmed[kind] = checker.confirmed(self._confirmed.get(kind, {}))
                batch.axes = self._confirmed[kind]
                return forward.__wrapped__(*args, **kwargs)
            except Unbatchable as error:
                batch.failure = error
                raise
            finally:
                batch.axes = self.caller = None

    def _find_rows(self, call: Call, count: int) -> None:
        leaves = tree_leaves((call.args, call.kwargs))
        inputs = [one for one in leaves if type(one) is Tensor and is_dense(one) and one.ndim]
        if count == 1 or not inputs:
            return
        for tensor in inputs:
            for axis in range(max(1, tensor.ndim - 1)):
                if repeats(tensor, axis, count) and (
                    axis == 0 or self._was_moved(tensor, axis, count)
                ):
                    call.axis, call.rows = axis, tensor.shape[axis]
                    return
        is_root = call.module is self.model
        divided = sorted((one for one in inputs if divides(count, one, 0)), key=counts_up)
        if divided and (is_root or not counts_up(divided[0])):
            call.rows = len(divided[0])
        elif is_root:
            raise ValueError(
                f"the model stands for {count} members, so the first dimension of its input must "
                f"hold equally many rows for each, but the shape is {tuple(inputs[0].shape)}; "
                "pass members.repeat(input)"
            )
        else:
            raise Unbatchable(f"{call.name} is called without rows for each member")

    def _was_moved(self, tensor: Tensor, axis: int, count: int) -> bool:
        """Whether the members' rows lie along an axis that repeats, or it is merely constant."""
        size = tensor.shape[axis]
        return size in self.repeated_rows or not (
            divides(count, tensor, 0) and repeats(tensor, axis, size)
        )


class Forward:
    """Takes the place of a module's forward, and looks like it to `inspect`."""

    def __init__(self, stand_in: StandIn, name: str, module: nn.Module) -> None:
        self.stand_in = stand_in
        self.name = name
        self.module = module
        self.__wrapped__: Callable[..., Any] = module.forward

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.stand_in.caller == threading.get_ident():
            return self.__wrapped__(*args, **kwargs)
        return self.stand_in.call(self, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.__wrapped__.__reduce_ex__(4)


def kind_of(argument: object) -> Hashable:
    """What decides an argument's path through a module, as a rule."""
    if isinstance(argument, Tensor):
        return argument.dtype, *[size == 1 for size in argument.shape]
    return argument if isinstance(argument, bool) else type(argument).__name__


def keep_to_plain_paths(stack: ExitStack) -> None:
    """Compiled code and the fused encoder layer would read the weights behind Saltus's back."""
    if torch.backends.mha.get_fastpath_enabled():
        stack.callback(torch.backends.mha.set_fastpath_enabled, True)
        torch.backends.mha.set_fastpath_enabled(False)
    if "torch._dynamo" in sys.modules:
        stack.enter_context(torch.compiler.set_stance("force_eager"))
