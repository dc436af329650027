"""A whole run in one call, and a saved run's weights."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

from torch import nn
from typing_extensions import Unpack

from saltus import _core
from saltus._config import ConfigLike
from saltus._runs import Callback, Folder, known
from saltus.torch import _module
from saltus.torch._keeper import Keeper
from saltus.torch._trainer import Result, Reward, Test, Trainer
from saltus.torch._weights import shape_of, weights_of


class Options(TypedDict, total=False):
    parameters: str | Iterable[str] | None
    batch: int
    test: Test | None
    out: Folder | None
    resume: bool
    callback: Callback | None
    progress: bool | None
    group: Any
    noise_memory: int | None


def maximize(
    model: nn.Module, reward: Reward, config: ConfigLike = None, **options: Unpack[Options]
) -> Result:
    """Trains `model` in place, on its own device, to raise `reward(members)`.

    During that call the model stands for `len(members)` perturbed copies of itself. The reward
    returns one number for each member, or a row of numbers for each.

    parameters: Patterns of the names to train. By default, those that require a gradient.
    batch: The most members in one call of the reward. The default is 64.
    test: Called as `test(model)` on the unperturbed weights, for the metrics and the report.
    out: A folder for the run's log, its metrics and its config.
    resume: Replays the run in `out` onto the model's start weights, and continues it.
    callback: Called with the `Report` of each generation. If it returns True, the run ends.
    progress: Whether to show a bar. By default, a terminal or a notebook gets one.
    group: The process group that shares the population. By default it is torch.distributed's
        default group, if there is one. False trains alone.
    noise_memory: The most bytes of noise to keep. By default, an eighth of the model's size.
    """
    return run(model, reward, config, options, maximize=True)


def minimize(
    model: nn.Module, reward: Reward, config: ConfigLike = None, **options: Unpack[Options]
) -> Result:
    """As `maximize`, but lowers what `reward` returns."""
    return run(model, reward, config, options, maximize=False)


def run(
    model: nn.Module, reward: Reward, config: ConfigLike, options: Options, maximize: bool
) -> Result:
    if not callable(reward):
        raise ValueError(f"the reward must be callable, not {reward!r}")
    known(options, Options).setdefault("progress", None)
    with Trainer(model, config, **options, _maximize=maximize) as trainer:
        while not trainer.stopped():
            trainer.step(reward)
        return trainer.finish()


def load(folder: Folder, model: nn.Module, generations: int | None = None) -> nn.Module:
    """Applies a run's steps to `model`, which must hold the run's start weights, and returns it.

    With `generations`, it applies only the steps of so many generations.
    """
    _module.require_module(model)
    log = _core.WeightlessLog(Path(folder))
    plan = log.plan()
    present = dict(model.named_parameters(remove_duplicate=False))
    for name, shape in plan.shapes:
        if name not in present:
            raise ValueError(f"the run in {folder} trained {name}, which this model does not have")
        if shape_of(present[name]) != list(shape):
            raise ValueError(
                f"the run in {folder} trained {name} with the shape {list(shape)}, "
                f"but this model's has {shape_of(present[name])}"
            )
    chosen = {name: present[name] for name, _ in plan.shapes}
    _module.require_trainable(chosen)
    keeper = Keeper(plan.rule, weights_of(plan, chosen))
    log.replay(keeper.for_search(_module.checksum(model)), generations)
    return model
