"""The compiled half of the package. It is private, and may change in any release."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]
_Path = str | PathLike[str]
_Shapes = Sequence[tuple[str, Sequence[int]]]
_Tests = Sequence[tuple[str, Sequence[float]]]
_Variables = Sequence[tuple[str, bool, Sequence[str], Sequence[str], float, _Tests]]
_Returned = float | list[float] | dict[str, float] | str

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
    def gymnasium(self) -> str: ...
    def convolves(self) -> bool: ...
    def is_first_revision(self) -> bool: ...
    def add_prior(self, path: _Path, /) -> None: ...
    def outputs(self) -> tuple[list[str], bool]: ...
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
    violation: float
    test_violation: float
    standard_error: float
    member_count: int
    hypervolume: float
    coverage: float
    score: float
    out_of_range: int
    stop_reason: str

class Policy:
    observations: int
    action_size: int
    discrete: bool
    shapes: _Shapes
    spaces: str
    @staticmethod
    def load(path: _Path, /) -> Policy: ...
    @staticmethod
    def load_member(folder: _Path, member: int, /) -> Policy: ...
    def with_weights(self, weights: _Array, context: _Array, /) -> Policy: ...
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
    def tell(self, ticket: tuple[int, int], outputs: float | list[float], /) -> bool: ...
    def tell_point(self, point: _Array, outputs: list[float], /) -> None: ...
    def best_outputs(self) -> dict[str, float]: ...
    def front(self) -> Evaluations: ...
    def archive(self) -> Evaluations: ...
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

class Evaluations:
    names: list[str]
    choices: dict[str, list[str]]
    def __init__(
        self,
        names: Sequence[str],
        choices: Mapping[str, Sequence[str]],
        points: _Array,
        outputs: Sequence[tuple[str, _Array]],
        causes: Sequence[str],
        /,
    ) -> None: ...
    def shapes(self) -> _Shapes: ...
    def output_names(self) -> list[str]: ...
    def causes(self) -> dict[int, str]: ...
    def feasible(self) -> bytes: ...
    def output(self, index: int, /) -> _Array: ...
    def points(self) -> _Array: ...
    def generations(self) -> _Array: ...
    def members(self) -> _Array: ...
    def seconds(self) -> _Array: ...
    def cells(self) -> _Array: ...
    def contexts(self) -> _Array: ...

class Draws:
    def normal(self, out: _Array, /) -> None: ...
    def uniform(self, out: _Array, /) -> None: ...

class Hooks:
    def __init__(
        self,
        folder: _Path | None,
        resume: bool,
        catch_interrupt: bool,
        observe: Callable[[Report], bool] | None,
        notify: Callable[[bytes], None],
        show_test: Callable[[int, int], None] | None,
        prior: Sequence[Evaluations],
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
    standard_error: float
    busy: float
    restarts: int
    stop_detail: str
    strategy: str
    explanation: str
    best: list[tuple[str, float]]
    feasible: bool
    violated: list[str]
    maximizes: bool
    outputs: dict[str, float]
    history: Evaluations | None
    front: Evaluations | None
    archive: Evaluations | None
    hypervolume: float
    coverage: float
    score: float
    out_of_range: int
    reference: list[float]
    worst_fitness: float
    test_fitness: float
    test_std: float
    policy: Policy | None
    best_policy: Policy | None

class RemoteSampler:
    def __init__(self, outline: bytes, /) -> None: ...
    def sample(
        self, packed: bytes, generation: int, members: Sequence[int], rows: _Array, /
    ) -> None: ...

class DirectCalls:
    def __init__(
        self,
        function: Callable[[_Array], object],
        most_members: int,
        empty: Callable[[int], _Array],
        read: Callable[[object], _Returned],
        caught: type[Exception] | tuple[type[Exception], ...],
        cause_of: Callable[[BaseException], str],
        /,
    ) -> None: ...

class Generation:
    population: int
    repeats: int
    number: int
    first: int
    packs: bool
    journaled: bool
    asynchronous: bool
    def outline(self) -> bytes: ...
    def pack(self) -> bytes: ...
    def halted(self) -> bool: ...
    def seed(self, member: int, repeat: int, /) -> int: ...
    def sample(self, first: int, rows: _Array, /) -> None: ...
    def keep(self, first: int, count: int, values: Sequence[_Returned], /) -> None: ...
    def keep_rows(self, first: int, rows: _Array, /) -> None: ...

# Channels, height, width, whether the channels are last, whether it is of bytes, and its start.
Image = tuple[int, int, int, bool, bool, int]

class Spec:
    def __init__(
        self,
        observations: int,
        images: Sequence[Image],
        choices: int,
        low: Sequence[float],
        high: Sequence[float],
        choices_of: Sequence[int],
        /,
    ) -> None: ...

class TablePredictor:
    features: list[str]
    classes: list[str]
    def __init__(self, folder: _Path, weights: str, /) -> None: ...
    def rows(self, table: _Path, written: bool, /) -> tuple[bytes, list[bytes]]: ...

class Jobs:
    count: int
    bytes_each: int
    wants_progress: bool
    has_outline: bool
    has_shared: bool
    def outline(self) -> bytes: ...
    def shared(self) -> bytes: ...
    def fail(self, count: int, cause: str, /) -> bytes: ...
    def progress(self, done: int, /) -> None: ...
    def pack(self, first: int, count: int, /) -> bytes: ...

class Player:
    def __init__(
        self,
        config: Config,
        game: object,
        slots: int | None,
        usual_steps: int,
        notify: Callable[[str], None],
        /,
    ) -> None: ...
    def play(self, jobs: bytes, shared: bytes, sampler: RemoteSampler | None, /) -> bytes: ...

class TensorPlan:
    rows: int
    columns: int
    rank: int
    pair_size: int
    b_offset: int
    frozen: bool
    rule_settings: dict[str, float]
    weight_decay: float
    decay_in_gradient: bool
    decay_toward_start: bool
    clip_group: int
    clip_norm: float

class WeightlessPlan:
    shapes: _Shapes
    rule: str
    population: int
    mirrored: bool
    def config(self) -> Config: ...
    def tensors(self) -> list[TensorPlan]: ...
    def sigma(self, generation: int, /) -> float: ...
    def seed(self, generation: int, /) -> int: ...
    def draw(self, generation: int, tensor: int, first_draw: int, out: _Array, /) -> None: ...

class WeightStep:
    generation: int
    count: int
    coefficients: list[float]
    learning_rates: list[float]
    max_speeds: list[float]
    largest_weight: float

class WeightKeeper:
    def __init__(
        self,
        checksum: int,
        apply: Callable[[WeightStep], bool],
        save: Callable[[Path], None],
        load: Callable[[Path], None],
        /,
    ) -> None: ...

class WeightlessSearch:
    stopped: bool
    def __init__(
        self,
        config: Config,
        shapes: _Shapes,
        hooks: Hooks,
        maximize: bool | None,
        test: Callable[[], tuple[float, float]] | None,
        typical_size: float,
        ranks: tuple[int, int, Callable[[bytes, list[int]], bytes]] | None,
        /,
    ) -> None: ...
    def plan(self) -> WeightlessPlan: ...
    def share(self) -> tuple[int, int]: ...
    def start(self, keeper: WeightKeeper, /) -> None: ...
    def report(self) -> Report: ...
    def update(self, fitness: _Array, rows: int, /) -> None: ...
    def finish(self) -> Summary: ...
    def abandon(self, cause: str, /) -> None: ...

class WeightlessLog:
    generations: int
    def __init__(self, folder: _Path, /) -> None: ...
    def plan(self) -> WeightlessPlan: ...
    def replay(self, keeper: WeightKeeper, generations: int | None, /) -> None: ...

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
        [Generation, list[tuple[int, int]], Callable[[int, _Returned, float], None]], None
    ],
    capacity: Callable[[], int],
    direct: DirectCalls | None,
    best: _Array,
    mean: _Array,
    /,
) -> Summary: ...
def train(
    config: Config, hooks: Hooks, spec: Spec, spaces: str, play: Callable[[Jobs], bytes], /
) -> Summary: ...
def run_task(config: Config, hooks: Hooks, /) -> Summary: ...
def load_evaluations(folder: _Path, members: bool, /) -> tuple[Evaluations, Config, bool]: ...
def register_strategy(
    name: str,
    settings: Sequence[tuple[str, float, float, float]],
    state_sizes: Callable[[int, int], list[int]],
    propose: Callable[[dict[str, Any], list[_Array], Draws], list[_Array]],
    learn: Callable[[dict[str, Any], list[_Array], Draws], list[_Array]],
    reads_outputs: bool,
    /,
) -> None: ...
def write_report(folders: Sequence[_Path], out: _Path, /) -> None: ...
def run_command_line(
    arguments: Sequence[bytes], open_game: Callable[[Config], object], /
) -> int: ...
def ignore_ctrl_c() -> None: ...
def die_with_parent() -> None: ...
