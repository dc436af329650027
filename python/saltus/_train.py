"""Training a policy for a Gymnasium environment, or a config's own task."""

import sys
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array, number
from saltus._config import Config, ConfigLike
from saltus._errand import Errand
from saltus._history import Prior, stored_form, tables_of, take_prior
from saltus._notices import notice
from saltus._outputs import Outputs
from saltus._policy import Policy
from saltus._results import TrainResult, figures_of
from saltus._runs import Callback, Folder, config_of_run, hooks
from saltus._spaces import describe
from saltus._variables import variables_of
from saltus._workers import Workers, chunk_limit


def checked(result: Any, call: str, size: int) -> tuple[Any, ...]:
    if not isinstance(result, tuple) or len(result) != size:
        raise ValueError(f"`{call}` must give a tuple of {size}, as in Gymnasium, not the old Gym")
    return result


class Game:
    """One instance of an environment, and the library's player on it."""

    def __init__(self, config: Config, env: Any) -> None:
        self.spec, size, spaces = describe(env)
        self.env, self.spaces = env, spaces
        self.info: Any = {}  # Of the last step.
        declared = Outputs(*config._core.outputs())
        discrete = hasattr(env.action_space, "n")

        def reset(seed: int) -> Array:
            # Some environments take only 31 bits.
            return spaces.inputs(checked(env.reset(seed=seed >> 33), "reset", 2)[0], size)

        def step(outputs: list[float]) -> tuple[Array, float, bool]:
            result = env.step(spaces.action(outputs, discrete))
            observation, reward, terminated, truncated, self.info = checked(result, "step", 5)
            return (
                spaces.inputs(observation, size),
                number(reward, "a reward"),
                bool(terminated or truncated),
            )

        def outputs() -> dict[str, float]:
            return declared.named(self.info) if isinstance(self.info, Mapping) else {}

        time_limit = getattr(getattr(env, "spec", None), "max_episode_steps", None) or sys.maxsize
        self.player = _core.Player(
            config._core, self.spec, int(time_limit), reset, step, outputs, notice
        )


class Play:
    """Plays jobs. Each worker gets a copy, and makes its own game."""

    def __init__(self, config: Config, factory: Callable[[], Any]) -> None:
        self.config, self.factory = config, factory
        self.game: Game | None = None

    def __call__(self, jobs: bytes, shared: bytes = b"", sampler: Any = None, /, *_: Any) -> bytes:
        self.game = self.game or Game(self.config, self.factory())
        return self.game.player.play(jobs, shared, sampler)

    def twin(self) -> "Play":
        return Play(self.config, self.factory)

    def __reduce__(self) -> tuple[Any, ...]:
        return Play, (self.config, self.factory)

    def close(self) -> None:
        if self.game is not None:
            self.game.env.close()


def versioned(env: str) -> str:
    """An id without a version means the latest, as in `gymnasium.make`."""
    from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id

    namespace, name, version = parse_env_id(env)
    if version is not None or (latest := find_highest_version(namespace, name)) is None:
        return env
    whole: str = get_env_id(namespace, name, latest)
    notice(f"{env} has no version, so this run uses the latest, {whole}")
    return whole


def factory_of(env: Any) -> Callable[[], Any]:
    if isinstance(env, str):
        import gymnasium

        try:
            # A worker does not know what this process has registered.
            return partial(gymnasium.make, env if ":" in env else gymnasium.spec(versioned(env)))
        except gymnasium.error.Error as error:
            raise ValueError(str(error)) from error
    if not callable(env):
        raise ValueError(
            "pass an id or a function that makes the environment, "
            f"as in `lambda: gymnasium.make(...)`, not {env!r}"
        )
    return env  # type: ignore[no-any-return]


def play_all(pool: Workers, jobs: _core.Jobs) -> bytes:
    results: dict[int, tuple[int, bytes]] = {}

    def keep(first: int, count: int, result: bytes, _: float) -> None:
        results[first] = count, result
        if jobs.wants_progress:
            jobs.progress(sum(count for count, _ in results.values()))

    parcels = [pool.shared(jobs.shared())] if jobs.has_shared else []
    parcels += [pool.sampler(jobs.outline)] if jobs.has_outline else []
    size = 1 if pool.here and jobs.wants_progress else chunk_limit(jobs.bytes_each)
    Errand(jobs.count, jobs.pack, keep, jobs.fail, size, parcels=parcels).run(pool)
    return b"".join(results[first][1] for first in sorted(results))


def train_on(play: Play, pool: Workers, run: _core.Hooks) -> _core.Summary:
    pool.check_randomness(
        play.factory,
        "the environment's factory",
        "draw only from the seed that `reset` gets, as an objective does with seeded=True",
    )
    game = play.game = Game(play.config, play.factory())
    return _core.train(
        play.config._core, run, game.spec, game.spaces.text(), partial(play_all, pool)
    )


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

    `env` makes a Gymnasium environment with box or discrete spaces, or is the id of one. Its
    episodes may depend only on their seed and actions. If they may never end, set
    `task.control.max_steps`. An `objective`, a `constraint` or a `descriptor` names a key of each
    episode's last `info`, or `return`.

    Without `env`, this runs the config's `task` on the config's threads, as the program does. The
    other arguments are those of `minimize`.
    """
    if env is None and (workers not in (None, 1) or executor is not None or timeout is not None):
        raise ValueError(
            "workers are for an environment in Python, and so are an executor and a timeout; "
            "a built-in task uses `threads`, or MPI"
        )
    settings = config_of_run(config, out, resume)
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
