"""A strategy of your own."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from saltus import _core
from saltus._arrays import Array, number, numbers

Shape: TypeAlias = int | Sequence[int]
Shapes: TypeAlias = Callable[[int, int], Mapping[str, Shape]]
Setting: TypeAlias = float | tuple[float, float, float]


@dataclass(kw_only=True, slots=True)
class StrategyStep:
    """One generation of your strategy. Change `state`, `mean` and `candidates`, or assign to them.

    The values are scaled: a variable with two bounds spans 1, a `log` variable is its logarithm,
    and integers and choices are rounded afterwards.
    """

    generation: int
    """From 0."""
    population: int
    dimension: int
    sigma: float
    """The config's."""
    start: Array
    lower: Array
    """A bound may be infinite."""
    upper: Array
    settings: dict[str, float]

    state: dict[str, Array]
    """These arrays begin as zeros, last from step to step, and are saved."""
    mean: Array
    """The run's answer. It begins as the start."""
    candidates: Array
    """A row for each member. Saltus clips them to the bounds."""

    merits: Array
    """In `learn`, each member's fitness less the constraints' penalties, which change over time.
    Higher is better, and a member that failed or has no result is minus infinity."""
    fitness: Array
    """The same without the penalties, so that generations can be compared."""
    violations: Array
    """0 for a member that meets every constraint, and infinity for one that failed."""
    outputs: Array
    """A row of the declared outputs for each member, in your own units and signs."""
    _draws: _core.Draws = field(repr=False)

    def draw_normal(self, *shape: int) -> Array:
        """New numbers, which follow from the seed, the generation and the calls so far."""
        values = np.empty(shape)
        self._draws.normal(values.reshape(-1))
        return values

    def draw_uniform(self, *shape: int) -> Array:
        """The same from 0 to below 1."""
        values = np.empty(shape)
        self._draws.uniform(values.reshape(-1))
        return values


def shapes_of(state: Shapes | None, population: int, dimension: int) -> dict[str, tuple[int, ...]]:
    given = {} if state is None else state(population, dimension)
    try:
        return {name: np.broadcast_shapes(shape) for name, shape in given.items()}
    except (AttributeError, TypeError, ValueError):
        raise ValueError(f"`state` must return a dict of shapes, not {given!r}") from None


def fitted(value: Any, shape: tuple[int, ...], what: str) -> Array:
    array = numbers(value, f"the strategy's {what}")
    if array.shape != shape:
        raise ValueError(f"the strategy's {what} must have the shape {shape}, not {array.shape}")
    return np.ascontiguousarray(array, float)


def call(
    function: Callable[[StrategyStep], object],
    state: Shapes | None,
    values: dict[str, Any],
    arrays: list[Array],
    draws: _core.Draws,
) -> list[Array]:
    """Takes and returns the arrays of the state, the mean and the candidates."""
    population, dimension = values["population"], values["dimension"]
    shapes = shapes_of(state, population, dimension)
    *kept, mean, candidates = (array.copy() for array in arrays)
    step = StrategyStep(
        **values | {"outputs": values["outputs"].reshape(population, -1)},
        state={name: one.reshape(shapes[name]) for name, one in zip(shapes, kept, strict=True)},
        mean=mean,
        candidates=candidates.reshape(population, dimension),
        _draws=draws,
    )
    given = {name: getattr(step, name) for name in values}
    if function(step) is not None:
        raise ValueError("a strategy's function returns nothing; it assigns to the step instead")
    if changed := [name for name, value in given.items() if getattr(step, name) is not value]:
        raise ValueError(
            f"a change to the step's {changed[0]!r} would not last; keep it in `state`"
        )
    if odd := step.state.keys() ^ shapes.keys():
        raise ValueError(f"the strategy's state must keep its declared names, unlike {min(odd)!r}")
    return [
        *(fitted(step.state[name], shape, f"state {name!r}") for name, shape in shapes.items()),
        fitted(step.mean, (dimension,), "mean"),
        fitted(step.candidates, (population, dimension), "candidates"),
    ]


def register_strategy(
    name: str,
    *,
    propose: Callable[[StrategyStep], object],
    learn: Callable[[StrategyStep], object],
    state: Shapes | None = None,
    settings: Mapping[str, Setting] | None = None,
    reads_outputs: bool = False,
) -> None:
    """Makes `custom_strategy { name: ... }` choose your strategy, in place of any of that name.

    The functions should keep nothing outside the step, and draw only from it, or a resumed run will
    differ. If one raises, the strategy stays as it was.

    Args:
        propose: Writes the step's `candidates`.
        learn: Takes their results. It is left out for a generation in which every member failed.
        state: Takes the population and the dimension, and returns the shape of each of the
            state's arrays by name.
        settings: The default of each number that a config may set, or a tuple of the default, the
            lowest value and the highest.
        reads_outputs: Says that it reads `outputs`, so that a config may give it several
            objectives, or descriptors.
    """
    for role, function in (("propose", propose), ("learn", learn), ("state", state or len)):
        if not callable(function):
            raise ValueError(f"`{role}` must be callable, not {function!r}")
    declared = []
    for setting, given in (settings or {}).items():
        parts = given if isinstance(given, tuple | list) else (given, -math.inf, math.inf)
        if len(parts) != 3:
            raise ValueError(
                f"the setting {setting!r} needs a default, or (default, lowest, highest)"
            )
        default, lowest, highest = (number(part, f"the setting {setting!r}") for part in parts)
        declared.append((setting, default, lowest, highest))

    def sizes(population: int, dimension: int) -> list[int]:
        return [math.prod(shape) for shape in shapes_of(state, population, dimension).values()]

    steps = partial(call, propose, state), partial(call, learn, state)
    _core.register_strategy(name, declared, sizes, *steps, bool(reads_outputs))
