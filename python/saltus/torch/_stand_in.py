"""Makes a module stand for several members, and turns it back."""

import inspect
import sys
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn

from saltus.torch._axes import Axes, divides
from saltus.torch._batch import Batch
from saltus.torch._calls import Call, kind_of
from saltus.torch._checks import Checker
from saltus.torch._noise import Noise
from saltus.torch._probe import gpus_of
from saltus.torch._values import Matrix, Trained, Unbatchable, Whole
from saltus.torch._weights import Weight

# A module may behave differently once it has learnt, so the checks are made again as a run grows.
RECHECKED_GENERATIONS = frozenset(8**power for power in range(1, 12))
# A first call may get zeros, which say nothing of their layout.
MOST_UNSURE_CHECKS = 4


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
        modules = {
            name or "the model": module
            for name, module in model.named_modules()
            if not trained.isdisjoint(map(id, module.parameters()))
        }
        self._entries = [
            (name, module, method)
            for name, module in modules.items()
            for method in entries_of(type(module))
        ]
        self._replaced = [(vars(module), method) for _, module, method in self._entries]
        self._replaced += [(vars(one), name) for one in modules.values() for name in derived(one)]
        self._buffers = set(map(id, model.buffers()))
        self._gpus = gpus_of(weights)
        self._confirmed: dict[Hashable, Axes] = {}
        self._unsure: Counter[Hashable] = Counter()
        self._generation = -1
        self._lock = threading.Lock()

    @contextmanager
    def for_members(self, noise: Noise, seed: int) -> Iterator[None]:
        if any(type(weight.parameter) is not nn.Parameter for weight in self.weights):
            raise ValueError("the module already stands for other members")
        if noise.generation != self._generation and noise.generation in RECHECKED_GENERATIONS:
            self._confirmed.clear()
        self._generation = noise.generation
        batch = Batch(noise, self.used)
        with ExitStack() as stack:
            stack.enter_context(torch.no_grad())
            self._seed(stack, seed)
            keep_to_plain_paths(stack)
            stack.callback(self._restore, batch, [home.get(name) for home, name in self._replaced])
            self.batch = batch
            for name, module, method in self._entries:
                vars(module)[method] = Entry(self, name, module, method)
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

    def _restore(self, batch: Batch, attributes: list[Any]) -> None:
        batch.open = False
        batch.shortcuts.clear()
        self.batch = None
        self.restore()
        for (home, name), value in zip(self._replaced, attributes, strict=True):
            if value is None:
                home.pop(name, None)
            else:
                home[name] = value

    def _seed(self, stack: ExitStack, seed: int) -> None:
        """torch.manual_seed would also reseed devices that are not ours, and takes longer."""
        generators = [torch.cuda.default_generators[index] for index in self._gpus]
        for generator in (torch.default_generator, *generators):
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)

    def call(self, entry: "Entry", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """An outermost call of a module. Threads take turns."""
        batch = self.batch
        if batch is None:
            return entry.__wrapped__(*args, **kwargs)
        call = Call(entry.name, entry.module, entry.__wrapped__, args, kwargs, batch.count)
        if entry.method != "forward" and not has_rows(call):
            return entry.__wrapped__(*args, **kwargs)
        kinds = [id(one) in self._buffers or kind_of(one) for one in (*args, *kwargs.values())]
        kind = entry.name, entry.method, batch.count > 1, *kinds, *kwargs
        with self._lock:
            try:
                self.caller = threading.get_ident()
                axes = None if self.checks_every_call else self._confirmed.get(kind)
                batch.axes = self._check(batch, call, kind) if axes is None else axes
                return entry.__wrapped__(*args, **kwargs)
            except Unbatchable as error:
                batch.failure = error
                raise
            finally:
                batch.axes = self.caller = None

    def _check(self, batch: Batch, call: Call, kind: Hashable) -> Axes:
        call.find_rows(self.model, self.repeated_rows)
        checker = Checker(batch, self.weights, call)
        axes = checker.confirmed(self._confirmed.get(kind, {}))
        self._unsure[kind] += checker.unsure
        if not checker.unsure or self._unsure[kind] >= MOST_UNSURE_CHECKS:
            self._confirmed[kind] = axes
        return axes


class Entry:
    """Takes the place of a module's method, and looks like it to `inspect`."""

    def __init__(self, stand_in: StandIn, name: str, module: nn.Module, method: str) -> None:
        self.stand_in = stand_in
        self.name = name
        self.module = module
        self.method = method
        self.__wrapped__: Callable[..., Any] = getattr(module, method)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.stand_in.caller == threading.get_ident():
            return self.__wrapped__(*args, **kwargs)
        return self.stand_in.call(self, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.__wrapped__.__reduce_ex__(4)


def entries_of(kind: type) -> list[str]:
    """`forward`, and the user's own methods. `generate` is a loop of calls that are checked."""
    libraries = ("torch", "transformers", "peft")
    own = [one for one in kind.__mro__ if one.__module__.partition(".")[0] not in libraries]
    names = {name for one in own for name, value in vars(one).items() if inspect.isfunction(value)}
    return sorted({"forward"} | {name for name in names if name[0] != "_" and name != "generate"})


def has_rows(call: Call) -> bool:
    """A method that gets none is part of the reward."""
    return call.count > 1 and any(divides(call.count, one, 0) for one in call.inputs())


def derived(module: nn.Module) -> list[str]:
    """The attributes that the hooks of pruning and of the older weight norms write on each call."""
    split_names = [name.rpartition("_") for name in module._parameters]
    return [name for name, _, end in split_names if end in ("orig", "v") and name in vars(module)]


def keep_to_plain_paths(stack: ExitStack) -> None:
    """Compiled code and the fused encoder layer would read the weights behind Saltus's back."""
    if torch.backends.mha.get_fastpath_enabled():
        stack.callback(torch.backends.mha.set_fastpath_enabled, True)
        torch.backends.mha.set_fastpath_enabled(False)
    if "torch._dynamo" in sys.modules:
        stack.enter_context(torch.compiler.set_stance("force_eager"))
