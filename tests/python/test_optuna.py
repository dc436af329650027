"""Optuna studies run with Saltus by a change of `sampler` alone."""

import math
import pickle
import subprocess
import sys
import threading

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState, create_trial

from saltus.optuna import Sampler

optuna.logging.set_verbosity(optuna.logging.ERROR)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def studied(objective, trials, seed=1, **options):
    study = optuna.create_study(sampler=Sampler(seed=seed), **options)
    study.optimize(objective, trials)
    return study


def reals(trial, count=3):
    return np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(count)])


def bowl(trial):
    return float(np.square(reals(trial) - [1, -2, 3]).sum())


def mixed(trial):
    return (
        math.log(trial.suggest_float("rate", 1e-9, 1, log=True) / 1e-6) ** 2 / 10
        + (trial.suggest_float("share", 0, 1, step=0.05) - 0.35) ** 2 * 10
        + (trial.suggest_int("width", 16, 256, step=16) - 96) ** 2 / 4000
        + math.log(trial.suggest_int("leaves", 1, 1000, log=True) / 4) ** 2
        + (trial.suggest_categorical("kind", ["a", None, 2.5, True]) is not None)
        + trial.suggest_int("fixed", 0, 0)
    )


def params_of(study):
    return [trial.params for trial in study.trials]


def test_optuna_is_imported_only_when_it_is_used():
    code = (
        "import sys, saltus, saltus.optuna; assert 'optuna' not in sys.modules;"
        "saltus.optuna.Sampler; assert 'optuna' in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("seed", range(3))
def test_every_kind_of_parameter_is_tuned(seed):
    study = studied(mixed, 100, seed)
    assert study.best_params == {
        "rate": pytest.approx(1e-6, rel=0.2),
        "share": pytest.approx(0.35),
        "width": 96,
        "leaves": 4,
        "kind": None,
        "fixed": 0,
    }
    for one in params_of(study):
        assert 1e-9 <= one["rate"] <= 1 and one["width"] in range(16, 257, 16)
        assert 20 * one["share"] == pytest.approx(round(20 * one["share"]))


@pytest.mark.parametrize(("unit", "worth"), [(1e-200, 1e-30), (1, -1), (3e307, 1e40)])
def test_units_and_direction_do_not_matter(unit, worth):
    def objective(trial):
        x, y = (trial.suggest_float(name, -5 * unit, 5 * unit) / unit for name in "xy")
        return worth * ((x - 1) ** 2 + (y - 6) ** 2)

    best = studied(objective, 40, direction="minimize" if worth > 0 else "maximize").best_params
    assert [best["x"] / unit, best["y"] / unit] == pytest.approx([1, 5], abs=0.01)


def test_the_first_trials_cover_each_range():
    points = np.array([list(one.values()) for one in params_of(studied(bowl, 10))])
    assert np.sort(np.floor(points), axis=0).T.tolist() == [list(range(-5, 5))] * 3


def test_a_scikit_learn_model_is_tuned_as_well_as_by_a_grid():
    from sklearn.datasets import make_friedman1
    from sklearn.kernel_ridge import KernelRidge

    inputs, targets = make_friedman1(160, 5, noise=0.5, random_state=0)

    def error(**settings):
        model = KernelRidge(**settings).fit(inputs[:80], targets[:80])
        return np.square(model.predict(inputs[80:]) - targets[80:]).mean()

    def objective(trial):
        kernel = trial.suggest_categorical("kernel", ["laplacian", "rbf"])
        alpha, gamma = (trial.suggest_float(name, 1e-5, 10, log=True) for name in "ag")
        return error(kernel=kernel, alpha=alpha, gamma=gamma)

    values = np.logspace(-5, 1, 10)
    grid = [(k, a, g) for k in ("laplacian", "rbf") for a in values for g in values]
    assert studied(objective, 60).best_value <= min(
        error(kernel=k, alpha=a, gamma=g) for k, a, g in grid
    )


def test_a_conditional_space_finds_the_best_branch():
    def objective(trial):
        branch = trial.suggest_categorical("branch", [0, 1, 2])
        x = trial.suggest_float(f"x{branch}", -5, 5)
        return [1, 0, 0.5][branch] + (x - branch) ** 2 + (trial.suggest_float("y", -5, 5) - 2) ** 2

    best = studied(objective, 80).best_params
    assert best == pytest.approx({"branch": 1, "x1": 1, "y": 2}, abs=0.02)


def test_a_range_may_depend_on_another_parameter():
    def objective(trial):
        x = trial.suggest_float("x", 0, 4)
        return (x - 1) ** 2 + (trial.suggest_float("y", 0, x) - 3) ** 2

    study = studied(objective, 80)
    assert all(one["y"] <= one["x"] for one in params_of(study))
    assert study.best_params == pytest.approx({"x": 2, "y": 2}, abs=0.05)


@pytest.mark.parametrize(("low", "high", "best"), [(0, 20, 12), (2, 3, 3), (30, 40, 30)])
def test_a_range_may_change(low, high, best):
    study = studied(lambda trial: (trial.suggest_float("x", 0, 5) - 12) ** 2, 25)
    study.optimize(
        lambda trial: (trial.suggest_float("x", low, high) - 12) ** 2
        + (trial.suggest_float("new", -1, 1) - 0.5) ** 2
        - 1000,
        50,
    )
    assert all(low <= one["x"] <= high for one in params_of(study)[25:])
    assert study.best_params == pytest.approx({"x": best, "new": 0.5}, abs=0.05)


def test_a_small_space_is_exhausted_before_anything_is_repeated():
    def objective(trial):
        return trial.suggest_int("n", 0, 7) + trial.suggest_categorical("c", [0, 1, 2])

    tried = [tuple(one.values()) for one in params_of(studied(objective, 30))]
    assert all(one not in tried[:i] for i, one in enumerate(tried[:20]) if i >= 10)
    assert len(tried) == 30 and (0, 0) in tried


def test_a_plateau_is_searched_all_over():
    study = studied(lambda trial: min(bowl(trial), 4), 120)
    assert study.best_value < 0.01


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e300, "raise", "prune"])
def test_trials_without_a_result_are_avoided(bad):
    def objective(trial):
        value = bowl(trial)
        if trial.params["x0"] < 1.5 and trial.params["x1"] < 0:
            return value
        if isinstance(bad, str):
            raise ArithmeticError if bad == "raise" else optuna.TrialPruned
        return bad

    study = optuna.create_study(sampler=Sampler(seed=1))
    study.optimize(objective, 80, catch=ArithmeticError)
    assert study.best_value < 0.01
    # Two thirds of the space are bad.
    assert sum(one["x0"] >= 1.5 or one["x1"] >= 0 for one in params_of(study)[40:]) < 40 / 3


def test_an_infinitely_good_trial_attracts_the_search():
    study = studied(lambda trial: value if (value := bowl(trial)) > 1 else -math.inf, 60)
    assert sum(trial.value == -math.inf for trial in study.trials) > 15


@pytest.mark.parametrize("pruner", ["MedianPruner", "HyperbandPruner"])
def test_pruned_trials_guide_the_search(pruner):
    def objective(trial):
        for step in range(4):
            trial.report(-bowl(trial) - 100 / (step + 1), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return -bowl(trial)

    pruner = getattr(optuna.pruners, pruner)()
    study = studied(objective, 100, pruner=pruner, direction="maximize", study_name="brackets")
    assert len(study.get_trials(states=[TrialState.PRUNED])) > 10
    assert study.best_value > -0.01


@pytest.mark.parametrize("by_function", [False, True])
def test_constraints_hold_at_the_best_trial(by_function):
    def objective(trial):
        value = bowl(trial)
        if not by_function:
            trial.set_constraint("sum", sum(trial.params.values()) + 1)
        return value

    function = (lambda trial: [sum(trial.params.values()) + 1]) if by_function else None
    study = optuna.create_study(sampler=Sampler(seed=1, constraints_func=function))
    study.optimize(objective, 60)
    assert list(study.best_params.values()) == pytest.approx([0, -3, 2], abs=0.05)


def test_several_objectives_cover_a_concave_front():
    import moocore

    def objective(trial):
        x = [trial.suggest_float(f"x{i}", 0, 1) for i in range(4)]
        height = 1 + sum((one - 0.3) ** 2 for one in x[1:])
        return 1e6 * x[0], x[0] ** 2 - height

    study = studied(objective, 120, directions=["minimize", "maximize"])
    front = np.array([trial.values for trial in study.best_trials]) * [1e-6, -1]
    # The whole front, 1 - x², dominates a third of the unit square.
    assert moocore.hypervolume(front, ref=[1, 1]) > 0.9 / 3


def test_more_objectives_than_a_config_takes():
    def objective(trial):
        x = trial.suggest_float("x", -50, 50)
        return [(x - k) ** 2 for k in range(7)]

    study = studied(objective, 50, directions=["minimize"] * 7)
    assert sum(0 <= one["x"] <= 6 for one in params_of(study)) > 20


def test_a_seed_repeats_a_study():
    first, same, other = (params_of(studied(mixed, 20, seed)) for seed in (1, 1, 2))
    assert first == same != other


def test_a_reopened_study_goes_on_as_if_it_had_never_stopped(tmp_path):
    storage = f"sqlite:///{tmp_path}/study.db"
    studied(mixed, 13, storage=storage, study_name="kept")
    for trials in (1, 4):
        study = optuna.load_study(study_name="kept", storage=storage, sampler=Sampler(seed=1))
        study.optimize(mixed, trials)
    assert params_of(study) == params_of(studied(mixed, 18))


def test_a_pickled_study_goes_on_in_the_same_way():
    study = optuna.create_study(sampler=Sampler())
    study.optimize(mixed, 15)
    stored = pickle.dumps(study)
    assert b"_optuna_sampler" not in stored
    for one in (study, copy := pickle.loads(stored)):
        one.optimize(mixed, 5)
    assert params_of(copy) == params_of(study)


def test_workers_with_one_seed_and_one_storage_try_different_points():
    storage = optuna.storages.InMemoryStorage()
    optuna.create_study(storage=storage, study_name="shared")
    workers = [
        optuna.load_study(study_name="shared", storage=storage, sampler=Sampler(seed=1))
        for _ in range(6)
    ]
    for _ in range(15):
        trials = [study.ask() for study in workers]
        values = [bowl(trial) for trial in trials]
        for study, trial, value in reversed(list(zip(workers, trials, values, strict=True))):
            study.tell(trial, value)
    assert len({tuple(one.values()) for one in params_of(workers[0])}) == 90
    assert workers[0].best_value < 1e-3


def test_threads_try_different_points():
    together = threading.Barrier(4)

    def objective(trial):
        value = bowl(trial)
        together.wait(60)
        return value

    study = optuna.create_study(sampler=Sampler(seed=1))
    study.optimize(objective, 100, n_jobs=4)
    assert len({tuple(one.values()) for one in params_of(study)}) == 100
    assert study.best_value < 0.1


def test_enqueued_and_added_trials_are_used():
    def objective(trial):
        trial.suggest_categorical("kind", ["a", "b"])
        return min(bowl(trial), 0.5)

    study = optuna.create_study(sampler=Sampler(seed=1))
    foreign = {"kind": CategoricalDistribution(["old"]), "x0": FloatDistribution(-9, 9)}
    study.enqueue_trial(hint := {"kind": "a", "x0": 1.3, "x1": -2.3, "x2": 3.3})
    study.enqueue_trial({"x1": 4.0})
    study.optimize(objective, 12)
    study.add_trial(create_trial(params={"kind": "old", "x0": 8}, distributions=foreign, value=9))
    study.optimize(objective, 100)
    assert params_of(study)[0] == hint and params_of(study)[1]["x1"] == 4
    # Only a 700th of the space lies below the plateau.
    assert study.best_value < 0.1


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"seed": 0.5}, {"n_startup_trials": 0}, {"constraints_func": 3}]
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} = "):
        Sampler(**options)


def test_a_constraint_of_nan_is_refused():
    study = optuna.create_study(sampler=Sampler(constraints_func=lambda trial: [math.nan]))
    with pytest.raises(ValueError, match="NaN for trial 0"):
        study.optimize(bowl, 1)
