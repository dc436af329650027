"""Optuna studies with Saltus's sampler, beside TPE and Optuna's CMA-ES."""

import importlib
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import measure
import numpy as np
from turns import header, row

SEEDS = range(1001, 1011)  # The sampler was tuned on seeds below 1000, and on no real model.
TRIALS = (50, 100)


@cache
def digits() -> tuple[Any, Any]:
    from sklearn.datasets import load_digits

    images, labels = load_digits(return_X_y=True)
    return images[:450] / 16, labels[:450]


def support_vectors(trial: Any) -> float:
    """The error in percent, over three folds."""
    from sklearn.decomposition import PCA
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC

    reducer = PCA(
        trial.suggest_int("components", 2, 60, log=True),
        whiten=trial.suggest_categorical("whiten", [False, True]),
        svd_solver="covariance_eigh",
    )
    kernel = trial.suggest_categorical("kernel", ["rbf", "poly", "sigmoid"])
    model = SVC(
        kernel=kernel,
        C=trial.suggest_float("C", 1e-3, 1e3, log=True),
        gamma=trial.suggest_float("gamma", 1e-5, 10, log=True),
        degree=trial.suggest_int("degree", 2, 5) if kernel == "poly" else 3,
        coef0=trial.suggest_float("coef0", -1, 1) if kernel != "rbf" else 0,
    )
    return 100 * (1 - float(cross_val_score(make_pipeline(reducer, model), *digits(), cv=3).mean()))


def boosted_trees(trial: Any) -> float:
    """The mean squared error on held-out rows, of which the noise is 1."""
    from sklearn.datasets import make_friedman1
    from sklearn.ensemble import GradientBoostingRegressor

    inputs, targets = make_friedman1(1300, noise=1, random_state=0)
    model = GradientBoostingRegressor(
        n_estimators=trial.suggest_int("trees", 10, 60, step=5),
        learning_rate=trial.suggest_float("rate", 1e-3, 1, log=True),
        max_depth=trial.suggest_int("depth", 1, 8),
        min_samples_leaf=trial.suggest_int("leaf", 1, 100, log=True),
        subsample=trial.suggest_float("rows", 0.2, 1),
        max_features=trial.suggest_float("columns", 0.1, 1, step=0.1),
        random_state=0,
    ).fit(inputs[:300], targets[:300])
    return float(np.square(model.predict(inputs[300:]) - targets[300:]).mean())


def rosenbrock(trial: Any) -> float:
    x = np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(4)])
    return float(100 * np.square(x[1:] - x[:-1] ** 2).sum() + np.square(1 - x[:-1]).sum())


def rastrigin(trial: Any) -> float:
    x = np.array([trial.suggest_float(f"x{i}", -4, 7) for i in range(4)])
    return float((x**2 + 10 - 10 * np.cos(2 * math.pi * x)).sum())


def figures(objective: Callable[[Any], float], sampler: Callable[..., Any]) -> list[str]:
    """The best value within each number of trials, as the seeds' median and range."""
    import optuna

    runs = []
    for seed in SEEDS:
        study = optuna.create_study(sampler=sampler(seed=seed))
        study.optimize(objective, max(TRIALS))
        runs.append([min(trial.value for trial in study.trials[:count]) for count in TRIALS])
    columns = np.transpose(runs)
    return [f"{np.median(best):.3g} ({best.min():.3g} to {best.max():.3g})" for best in columns]


def studies(_rounds: int) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    samplers = {
        "Saltus": importlib.import_module(f"{measure.package().__name__}.optuna").Sampler,
        "TPE": optuna.samplers.TPESampler,
        "Optuna's CMA-ES": optuna.samplers.CmaEsSampler,
    }
    header("Study", "Sampler", *(f"Best of {count} trials" for count in TRIALS))
    for objective in (support_vectors, boosted_trees, rosenbrock, rastrigin):
        title = objective.__name__.replace("_", " ").capitalize()
        for name, sampler in samplers.items():
            row(title if name == "Saltus" else "", name, *figures(objective, sampler))
