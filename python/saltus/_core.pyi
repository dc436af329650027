"""The compiled half of the package. It is private, and may change in any release."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]
_Path = str | PathLike[str]
_Shapes = Sequence[tuple[str, Sequence[int]]]
_Variables = Sequence[tuple[str, bool, Sequence[str]]]

version: str

class Config:
    @staticmethod
    def parse(text: str, /) -> Config: ...
    @staticmethod
    def load(path: _Path, /) -> Config: ...
    def set(self, path: str, value: str, /) -> None: ...
    def copy(self) -> Config: ...
    def text(self) -> str: ...
    def resuming(self, folder: _Path, /) -> Config: ...
    def is_first_revision(self) -> bool: ...
    def variables(self) -> _Variables: ...

class Bounds:
    def __init__(self, lower: _Array, upper: _Array, /) -> None: ...

class Report:
    generation: int
    evaluations: int
    steps: int
    failures: int
    too_late: int
    restarts: int
    stop_detail: str
    seconds: float
    best_ever: float
    fitness_mean: float
    fitness_best: float
    sigma: float
    test_mean: float
    test_std: float
    progress: float
    stop_reason: str

class Policy:
    observations: int
    action_size: int
    discrete: bool
    shapes: _Shapes
    spaces: str
    @staticmethod
    def load(path: _Path, /) -> Policy: ...
    def save(self, path: _Path, /) -> None: ...
    def reset(self) -> None: ...
    def act(self, observation: _Array, action: _Array, /) -> None: ...
    def copy_weights(self, out: _Array, /) -> None: ...

class Engine:
    def __init__(
        self, config: Config, shapes: _Shapes, start: _Array, bounds: Bounds, /
    ) -> None: ...
    @staticmethod
    def load(path: _Path, config: Config | None, /) -> Engine: ...
    def notices(self) -> list[str]: ...
    def shapes(self) -> _Shapes: ...
    def config(self) -> Config: ...
    def started_in_double(self) -> bool: ...
    def save(self, path: _Path, /) -> None: ...
    def ask(self) -> list[tuple[int, int]]: ...
    def sample(self, ticket: tuple[int, int], out: _Array, /) -> None: ...
    def sample_batch(self, tickets: Sequence[tuple[int, int]], out: _Array, /) -> None: ...
    def tell(self, ticket: tuple[int, int], fitness: float, /) -> bool: ...
    def tell_log(self, log: Sequence[tuple[int, tuple[int, int], float]], /) -> int: ...
    def fingerprint(self) -> int: ...
    def update(self) -> Report: ...
    def report(self) -> Report: ...
    def ready(self) -> bool: ...
    def mean(self, out: _Array, /) -> None: ...
    def best(self, out: _Array, /) -> None: ...

class Optimizer:
    def __init__(self, config: Config, /) -> None: ...
    @staticmethod
    def load(path: _Path, /) -> Optimizer: ...
    def save(self, path: _Path, /) -> None: ...
    def set(self, path: str, value: str, /) -> None: ...
    def step(self, tensors: Sequence[tuple[str, _Array, _Array]], /) -> None: ...

class Hooks:
    def __init__(
        self,
        folder: _Path | None,
        resume: bool,
        catch_interrupt: bool,
        observe: Callable[[Report], bool] | None,
        notify: Callable[[bytes], None],
        show_test: Callable[[int, int], None] | None,
        /,
    ) -> None: ...

class Summary:
    stop_reason: str
    generations: int
    evaluations: int
    failures: int
    steps: int
    seconds: float
    best_fitness: float
    restarts: int
    stop_detail: str
    strategy: str
    explanation: str
    best: list[float]
    test_fitness: float
    test_std: float
    policy: Policy | None
    best_policy: Policy | None

class Generation:
    population: int
    repeats: int
    def seed(self, member: int, repeat: int, /) -> int: ...
    def sample(self, first: int, rows: _Array, /) -> None: ...
    def keep(self, first: int, count: int, values: list[float], /) -> None: ...

class Spec:
    def __init__(
        self, observations: int, choices: int, low: Sequence[float], high: Sequence[float], /
    ) -> None: ...

class Jobs:
    count: int
    bytes_each: int
    wants_progress: bool
    def progress(self, done: int, /) -> None: ...
    def pack(self, first: int, count: int, /) -> bytes: ...

class Player:
    def __init__(
        self,
        config: Config,
        spec: Spec,
        usual_steps: int,
        reset: Callable[[int], _Array],
        step: Callable[[list[float]], tuple[_Array, float, bool]],
        notify: Callable[[str], None],
        /,
    ) -> None: ...
    def play(self, jobs: bytes, /) -> bytes: ...

def is_enum(path: Sequence[str], /) -> bool: ...
def optimize(
    config: Config,
    hooks: Hooks,
    maximize: bool,
    shapes: _Shapes,
    start: _Array,
    bounds: Bounds,
    score: Callable[[Generation], None],
    score_each: Callable[
        [Generation, list[tuple[int, int]], Callable[[int, float, float], None]], None
    ],
    best: _Array,
    mean: _Array,
    /,
) -> Summary: ...
def train(
    config: Config, hooks: Hooks, spec: Spec, spaces: str, play: Callable[[Jobs], bytes], /
) -> Summary: ...
def run_task(config: Config, hooks: Hooks, /) -> Summary: ...
def write_report(folders: Sequence[_Path], out: _Path, /) -> None: ...
def run_command_line(arguments: Sequence[bytes], /) -> int: ...
def die_with_parent() -> None: ...
