"""Training a policy for a Gymnasium environment, or a config's own task."""

import json
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from saltus import _core
from saltus._config import Config, ConfigLike
from saltus._errand import Errand
from saltus._games import Game, VectorGame, factory_of, game_of, player_of, remarks_on, versioned
from saltus._history import Prior, stored_form, tables_of, take_prior
from saltus._notices import notice
from saltus._policy import Policy
from saltus._results import TrainResult, figures_of
from saltus._runs import Callback, Folder, config_of_run, hooks
from saltus._variables import variables_of
from saltus._workers import Workers, chunk_limit


class Play:
    """Plays jobs. Each worker gets a copy, and makes its own game."""

    def __init__(self, config: Config, factory: Callable[[], Any]) -> None:
        self.config, self.factory = config, factory
        self.opened: tuple[Game | VectorGame, _core.Player] | None = None

    def open(self) -> tuple[Game | VectorGame, _core.Player]:
        if self.opened is None:
            game = game_of(self.config._core, self.factory())
            self.opened = game, player_of(self.config._core, game)
        return self.opened

    def __call__(self, jobs: bytes, shared: bytes = b"", sampler: Any = None, /, *_: Any) -> bytes:
        return self.open()[1].play(jobs, shared, sampler)

    def twin(self) -> "Play":
        return Play(self.config, self.factory)

    def __reduce__(self) -> tuple[Any, ...]:
        return Play, (self.config, self.factory)

    def close(self) -> None:
        if self.opened is not None:
            self.opened[0].env.close()


def play_all(pool: Workers, slots: int | None, jobs: _core.Jobs) -> bytes:
    results: dict[int, tuple[int, bytes]] = {}

    def keep(first: int, count: int, result: bytes, _: float) -> None:
        results[first] = count, result
        if jobs.wants_progress:
            jobs.progress(sum(count for count, _ in results.values()))

    parcels = [pool.shared(jobs.shared())] if jobs.has_shared else []
    parcels += [pool.sampler(jobs.outline)] if jobs.has_outline else []
    size = 1 if pool.here and jobs.wants_progress else chunk_limit(jobs.bytes_each)
    # Episodes in one vector may share a seed, so the workers must not decide which those are.
    rigid = slots is not None
    Errand(jobs.count, jobs.pack, keep, jobs.fail, slots or size, rigid, parcels=parcels).run(pool)
    return b"".join(results[first][1] for first in sorted(results))


def train_on(play: Play, pool: Workers, run: _core.Hooks) -> _core.Summary:
    pool.check_randomness(
        play.factory,
        "the environment's factory",
        "draw only from the seed that `reset` gets, as an objective does with seeded=True",
    )
    game, _ = play.open()
    for remark in remarks_on(play.config._core, game):
        notice(remark)
    return _core.train(
        play.config._core, run, game.spec, game.spaces.text(), partial(play_all, pool, game.slots)
    )


def noted(env: Any, settings: Config) -> Any:
    """The environment, or else the config's. The config then holds its id, if it has one."""
    stored = settings._core.gymnasium()
    if env is None:
        return stored or None
    if isinstance(env, str):
        env = versioned(env)
    if stored and stored != env:
        other = env if isinstance(env, str) else "a function, which `saltus eval` cannot play"
        notice(f"the run's environment was {stored}, and is now {other}")
    if stored or isinstance(env, str):
        settings.set("task.control.gymnasium", json.dumps(env if isinstance(env, str) else ""))
    return env


def train(
    config: ConfigLike = None,
    env: Callable[[], Any] | str | None = None,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    out: Folder | None = None,
    resume: bool = False,
    callback: Callback | None = None,
    progress: bool | None = None,
    prior: Prior = None,
) -> TrainResult:
    """Trains the network in the config's `task.control` to maximise an environment's return.

    `env` makes a Gymnasium environment or a vector environment, or is the id of one. Its
    episodes may depend only on their seed and actions. If they may never end, set
    `task.control.max_steps`. An `objective`, a `constraint` or a `descriptor` names a key of each
    episode's last `info`, or `return`.

    Without `env`, this runs the config's `task` on the config's threads, as the program does. The
    other arguments are those of `minimize`.
    """
    settings = config_of_run(config, out, resume)
    env = noted(env, settings)
    if env is None and (workers not in (None, 1) or executor is not None or timeout is not None):
        raise ValueError(
            "workers are for an environment in Python, and so are an executor and a timeout; "
            "a built-in task uses `threads`, or MPI"
        )
    histories = take_prior(prior, settings._core)
    with hooks(out, resume, callback, progress, histories) as run:
        if env is None:
            summary = _core.run_task(settings._core, run)
            figures = figures_of(summary)
        else:
            with (
                closing(Play(settings, factory_of(env))) as play,
                Workers(play, workers, executor, timeout) as pool,
            ):
                summary = train_on(play, pool, run)
            figures = figures_of(summary) | pool.figures()
    last, best = summary.policy, summary.best_policy
    variables = variables_of(settings._core)
    point = {name: variables[name].typed(np.array(value)) for name, value in summary.best}
    return TrainResult(
        **figures,
        **tables_of(summary, lambda rows: stored_form(rows, settings._core, last is None)),
        test_fitness=summary.test_fitness,
        test_std=summary.test_std,
        best=point or None,
        _policies=(Policy(last), Policy(best)) if last and best else None,
    )
