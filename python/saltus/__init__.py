"""Saltus: fast, exactly repeatable evolution strategies.

`minimize`, `maximize` and `train` do a whole run. `Engine` and `Optimizer` are for a loop of your
own. A caller's mistake raises `ValueError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from saltus._config import Config, ConfigLike
from saltus._core import version as __version__
from saltus._engine import Engine, LogEntry, Ticket
from saltus._functions import maximize, minimize
from saltus._history import Evaluations, load_history, load_members
from saltus._optimizer import Optimizer
from saltus._policy import Policy, load_policy
from saltus._predict import predict
from saltus._recording import record
from saltus._results import Report, Result, TrainResult
from saltus._runs import report
from saltus._strategy import StrategyStep, register_strategy
from saltus._train import train

__all__ = [
    "Config",
    "ConfigLike",
    "Engine",
    "Evaluations",
    "LogEntry",
    "Optimizer",
    "Policy",
    "Report",
    "Result",
    "StrategyStep",
    "Ticket",
    "TrainResult",
    "__version__",
    "load_history",
    "load_members",
    "load_policy",
    "maximize",
    "minimize",
    "predict",
    "record",
    "register_strategy",
    "report",
    "train",
]

if TYPE_CHECKING:
    from saltus import optuna as optuna
    from saltus import ray as ray
    from saltus import scipy as scipy
else:

    def __getattr__(name: str) -> object:
        """These import their libraries, and so are imported only when they are used."""
        if name not in ("optuna", "ray", "scipy"):
            raise AttributeError(f"module 'saltus' has no attribute {name!r}")
        return import_module(f"saltus.{name}")


# A pickle names its class by module, and only this one's name is kept.
for _public in (
    Config,
    Engine,
    Evaluations,
    LogEntry,
    Optimizer,
    Policy,
    Report,
    Result,
    Ticket,
    TrainResult,
):
    _public.__module__ = __name__
