"""Saltus as an Optuna sampler: `optuna.create_study(sampler=saltus.optuna.Sampler(seed=1))`.

Optuna is imported when `Sampler` is first used.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from saltus._optuna_sampler import Sampler

__all__ = ["Sampler"]


def __getattr__(name: str) -> Any:
    if name != "Sampler":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from saltus._optuna_sampler import Sampler

    return Sampler
