"""Finds a random generator that a function holds, of which each worker would get a copy."""

import dis
import gc
import logging
import random
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

MOST_OBJECTS = 200_000  # The nearest ones, so that a function's data does not delay the run.
PLAIN = frozenset({float, int, bool, str, bytes, type(None), np.ndarray})
# Each of these leads to the whole program.
OPAQUE = (ModuleType, FrameType, logging.Logger)


def is_generator(kind: type) -> bool:
    if issubclass(kind, random.Random):
        return not issubclass(kind, random.SystemRandom)
    if issubclass(kind, np.random.Generator | np.random.RandomState | np.random.BitGenerator):
        return True
    return hasattr(kind, "manual_seed") and hasattr(kind, "get_state")  # As PyTorch's.


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the lambdas and comprehensions inside."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)


class References:
    """What an object refers to. A pickle would miss the globals of an imported function.

    Only the user's code is read, since libraries keep generators for ends of their own.
    """

    def __init__(self, root: object) -> None:
        self.package = str(getattr(root, "__module__", "")).partition(".")[0]
        self.libraries = (
            sysconfig.get_path("stdlib"),
            site.getusersitepackages(),
            *site.getsitepackages(),
        )

    def is_users(self, module: object) -> bool:
        name = str(module)
        if name == "__main__":
            return True
        package = name.partition(".")[0]
        if package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return package == self.package or not file.startswith(self.libraries)

    def of(self, thing: Any) -> list[Any]:
        kind = type(thing)
        if kind is FunctionType:
            held = [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
            users = self.is_users(thing.__globals__.get("__name__"))
            return [*held, *self.globals_of(thing)] if users else held
        if issubclass(kind, type):
            users = self.is_users(getattr(thing, "__module__", None))
            return [*vars(thing).values(), *thing.__bases__] if users else []
        return [] if issubclass(kind, OPAQUE) else gc.get_referents(thing)

    def globals_of(self, function: FunctionType) -> Iterator[Any]:
        """Those that its code names, also as `module.name`."""
        last = None
        for step in instructions(function.__code__):
            if step.opname == "LOAD_GLOBAL":
                last = function.__globals__.get(step.argval)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and type(last) is ModuleType:
                last = vars(last).get(step.argval) if self.is_users(last.__name__) else None
            elif step.opname != "EXTENDED_ARG":
                last = None
            yield last


def generator_in(function: object) -> type | None:
    """The class of one in a closure, an attribute or a global, however deep. None is drawn from."""
    references = References(function)
    seen, queue = {id(function): function}, deque([function])
    while queue:
        thing = queue.popleft()
        if is_generator(type(thing)):
            return type(thing)
        for other in references.of(thing):
            if type(other) not in PLAIN and id(other) not in seen and len(seen) < MOST_OBJECTS:
                seen[id(other)] = other
                queue.append(other)
    return None
