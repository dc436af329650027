"""Several objectives. moocore is the oracle for dominance and hypervolume."""

import csv
import pickle
from pathlib import Path

import moocore
import numpy as np
import pytest
from conftest import outputs
from safetensors.numpy import load_file

import saltus


def objectives(count, more=""):
    return "".join(f"objective {{ name: 'f{i}' {more} }} " for i in range(count))


def table(rows, count=None):
    return np.column_stack(list(rows.outputs.values())[:count])


def zdt1(x):
    g = 1 + 9 * x[..., 1:].mean(-1)
    return np.stack([x[..., 0], g - np.sqrt(x[..., 0] * g)], -1)


def search(f, size, config, **options):
    return saltus.minimize(f, np.full(size, 0.4), config, lower=0, upper=1, batch=True, **options)


@pytest.mark.parametrize("levels", [4, 30, 10**9])
@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_the_front_and_its_hypervolume_agree_with_moocore_despite_ties(count, levels):
    maximise = [i % 2 == 1 for i in range(count)]
    reference = [0.1 if up else 0.9 for up in maximise]
    config = "".join(
        f"objective {{ name: 'f{i}' goal: {'MAXIMIZE' if up else 'MINIMIZE'} reference: {at} }}"
        for i, (up, at) in enumerate(zip(maximise, reference, strict=True))
    )

    def f(x):
        values = x[:, :count] / (x[:, :count].sum(1, keepdims=True) + 0.1) + x[:, -1:] / 4
        return np.round(np.where(maximise, 1 - values, values) * levels) / levels

    result = search(f, count + 1, config + "stop { evaluations: 1500 flat_generations: 0 }")
    everything = table(result.history)
    first = np.sort(np.unique(everything, axis=0, return_index=True)[1])
    kept = first[moocore.is_nondominated(everything[first], maximise=maximise)]
    assert sorted(map(tuple, result.front.points)) == sorted(
        map(tuple, result.history.points[kept])
    )
    assert np.array_equal(table(result.front), f(result.front.points))
    expected = moocore.hypervolume(everything, ref=reference, maximise=maximise)
    assert result.hypervolume == pytest.approx(expected, rel=1e-12) and expected > 0
    assert (result.strategy, result.reference) == ("pareto", reference)
    assert np.array_equal(result.best, result.front.points[0])


def share_of_zdt1(scales, seed):
    config = objectives(2) + f"seed: {seed} stop {{ evaluations: 10000 }}"
    front = table(search(lambda x: zdt1(x) * scales, 30, config).front) / scales
    return moocore.hypervolume(front, ref=1.1) / (1.21 - 1 / 3)


@pytest.mark.parametrize("scales", [(1e6, 1), (1, 1e6), (1e-200, 1e200)])
def test_the_units_of_an_objective_do_not_matter(scales):
    plain, scaled = (np.median([share_of_zdt1(s, seed) for seed in range(3)]) for s in (1, scales))
    assert plain > 0.99 and scaled == pytest.approx(plain, rel=0.005)


def test_two_rotated_ellipsoids_without_bounds():
    """Their optima are 1 apart along the flattest axis, so the front is (t², (1 - t)²)."""
    axes = np.linalg.qr(np.random.default_rng(1).normal(size=(10, 10)))[0]

    def f(x):
        turned = (x - 2) @ axes * np.logspace(0, 3, 10)
        rest = np.square(turned[:, 1:]).sum(1)
        return {"f0": rest + turned[:, 0] ** 2, "f1": rest + (turned[:, 0] - 1) ** 2}

    config = objectives(2, "reference: 1.1") + "stop { evaluations: 25000 }"
    assert saltus.minimize(f, np.ones(10), config, batch=True).hypervolume > 0.97 * (1.21 - 1 / 6)


def test_a_constraint_shapes_the_front_although_the_start_breaks_it():
    config = objectives(2, "reference: 1") + "constraint { name: 'radius' lower: 1 }"
    result = search(lambda x: np.column_stack([x, np.hypot(*x.T)]), 2, config)
    assert result.front.feasible.all() and result.front.outputs["radius"].min() >= 1
    assert result.hypervolume == pytest.approx(1 - np.pi / 4, rel=0.02)


def test_with_no_feasible_point_the_front_is_empty_and_a_notice_says_so(caplog):
    config = objectives(2) + "constraint { name: 'f0' upper: -1 } stop { generations: 20 }"
    result = search(lambda x: {"f0": x[:, 0], "f1": x[:, 1]}, 2, config, out="run")
    assert (len(result.front), result.feasible, result.hypervolume) == (0, False, 0)
    assert "no point met every constraint" in caplog.text
    assert len(saltus.load_members("run")) == 0 and "A front of 0" in result._repr_html_()


def test_integers_choices_and_conditions_give_the_whole_front():
    config = """objective { name: 'speed' goal: MAXIMIZE } objective { name: 'price' }
        variable { name: 'cores' lower: 1 upper: 8 integer: true }
        variable { name: 'kind' choice: ['slow', 'dear', 'fast', 'broken'] }
        variable { name: 'fans' lower: 0 upper: 3 integer: true
                   when { variable: 'kind' choice: 'fast' } }
        stop { evaluations: 1500 }"""

    def f(p):
        speed, price = {"slow": (1, 1), "dear": (1, 5), "fast": (10, 20), "broken": (np.nan, 0)}[
            p["kind"]
        ]
        return speed * p["cores"], price * p["cores"] + abs(p.get("fans", 2) - 2)

    front = saltus.minimize(f, config=config).front
    assert list(front.points["kind"]) == ["fast"] * 8 + ["slow"] * 8
    assert list(front.points["cores"]) == [*range(8, 0, -1)] * 2
    assert np.array_equal(front.points["fans"], [2] * 8 + [np.nan] * 8, equal_nan=True)


def test_an_objective_without_a_goal_takes_that_of_the_call():
    config = "objective { name: 'a' goal: MINIMIZE } objective { name: 'b' }"
    options = {"lower": 0, "upper": 1}
    assert len(saltus.minimize(lambda x: (x[0], x[0]), [0.5], config, **options).front) == 1
    assert len(saltus.maximize(lambda x: (x[0], x[0]), [0.5], config, **options).front) > 1000


def test_failures_around_a_narrow_valid_region_do_not_end_the_search():
    def f(x):
        return np.where((abs(x - 0.4) < 0.05).all(1, keepdims=True), zdt1(x), np.nan)

    result = search(f, 10, objectives(2) + "stop { evaluations: 5000 }")
    assert result.stop_reason == "evaluations" and result.front.points[:, 1:].mean() < 0.36
    assert "the output" in max(result.history.causes)


@pytest.mark.parametrize("more", ["", "journal: true", "repeats: 2", "retries: 1"])
def test_batches_workers_and_names_change_no_result(more):
    config = objectives(2) + more + " stop { evaluations: 600 }"
    search(zdt1, 4, config, out="plain")
    options = {"x0": np.full(4, 0.4), "config": config, "lower": 0, "upper": 1}
    saltus.minimize(zdt1, out="each", **options)
    saltus.minimize(zdt1, out="workers", batch=5, workers=2, **options)
    search(lambda x: dict(zip(["f0", "f1"], zdt1(x).T, strict=True)), 4, config, out="named")
    assert outputs("each") == outputs("workers") == outputs("named") == outputs("plain")


def test_a_large_front_stays_within_its_limit_and_resumes_exactly():
    def until(evaluations, out):
        config = objectives(2) + f"max_front: 600 stop {{ evaluations: {evaluations} }}"
        return search(zdt1, 2, config, out=out, resume=True)

    until(5000, "parted")
    until(9000, "parted")
    assert 480 <= len(until(9000, "whole").front) <= 600
    assert outputs("parted") == outputs("whole")


def test_the_run_folder_holds_the_front_and_its_figures():
    def f(x):
        return {"f0": x[:, 0], "f1": zdt1(x)[:, 1], "=noted": x[:, 1]}

    reports = []
    config = objectives(2) + "stop { generations: 40 }"
    result = search(f, 3, config, out="run", callback=reports.append)
    with Path("run/front.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["member", "generation", "x[0]", "x[1]", "x[2]", "f0", "f1", "'=noted"]
    assert np.array_equal(
        np.array(rows, float)[:, 2:], np.c_[result.front.points, table(result.front)]
    )
    assert np.array_equal(load_file("run/front.safetensors")["x"], result.front.points)
    assert saltus.load_members("run").to_pandas().equals(result.front.to_pandas())
    assert np.array_equal(pickle.loads(pickle.dumps(result)).front.points, result.front.points)
    assert (result.front.points == result.mean).all(1).any()

    metrics = np.genfromtxt("run/metrics.csv", delimiter=",", names=True)
    assert list(metrics["hypervolume"]) == [one.hypervolume for one in reports]
    assert list(metrics["front_size"]) == [one.member_count for one in reports]
    assert (np.diff(metrics["hypervolume"]) >= -1e-12).all()
    expected = moocore.hypervolume(table(result.front, 2), ref=result.reference)
    assert metrics["hypervolume"][-1] == result.hypervolume == pytest.approx(expected)


def test_the_points_of_a_large_problem_are_only_in_safetensors():
    result = search(zdt1, 1001, objectives(2) + "stop { generations: 3 }", out="run")
    assert Path("run/front.csv").read_text().startswith("member,generation,f0,f1\n0,")
    assert np.array_equal(load_file("run/front.safetensors")["x"], result.front.points)


def test_a_prior_fills_the_front_whatever_its_form():
    config = objectives(2, "reference: 1.1")
    old = search(zdt1, 8, config + "history: false stop { evaluations: 2000 }", out="old")
    volumes = {
        search(zdt1, 8, config + "stop { evaluations: 200 }", prior=prior).hypervolume
        for prior in (old.front, "old", "old/front.csv")
    }
    assert len(volumes) == 1 and volumes.pop() > old.hypervolume


def test_a_prior_of_another_problem_stays_out_of_the_front(caplog):
    config = objectives(2) + "stop { evaluations: 500 }"
    old = search(lambda x: zdt1(x) - [0, 5], 4, config)
    front = search(zdt1, 4, config, prior=old.history).front
    assert np.array_equal(table(front), zdt1(front.points)) and "in the prior" in caplog.text


def test_the_progress_bar_shows_the_size_and_the_hypervolume(capsys):
    result = search(zdt1, 3, objectives(2) + "stop { generations: 3 }", progress=True)
    shown = f"front {len(result.front)}, hypervolume {result.hypervolume:.6g}"
    assert shown in capsys.readouterr().err


def test_a_prior_that_is_right_only_at_one_end_stays_out_too(caplog):
    def flattering(x):
        return zdt1(x) - np.c_[0 * x[:, 0], x[:, 0] * (1 - x[:, 0])]

    config = objectives(2) + "stop { evaluations: 1000 }"
    front = search(zdt1, 4, config, prior=search(flattering, 4, config).front).front
    assert np.array_equal(table(front), zdt1(front.points)) and "in the prior" in caplog.text


def test_it_finds_a_feasible_region_behind_ridges_of_the_violation():
    """MW1 of Ma and Wang (2019)."""

    def f(x):
        gaps = x[:, 1:] ** 13 - 0.5 - np.arange(1, 15) / 30
        first, second = x[:, 0], 1 + (1 - np.exp(-10 * gaps**2)).sum(1) - 0.85 * x[:, 0]
        ridges = np.sin(2 * np.pi * np.sqrt(2) * (second - first)) ** 8
        return np.c_[first, second, first + second - 1 - ridges / 2]

    config = objectives(2) + "constraint { name: 'c' upper: 0 } stop { evaluations: 25000 }"
    assert sum(search(f, 15, config + f"seed: {seed}").feasible for seed in range(10)) >= 6


def test_a_resume_thins_the_front_to_a_lower_limit():
    config = objectives(2) + "stop { generations: 50 }"
    assert len(search(zdt1, 2, config, out="run").front) > 20
    assert len(search(zdt1, 2, config + "max_front: 20", out="run", resume=True).front) == 20


def test_figures_that_would_mislead_get_a_notice(caplog):
    config = "stop { evaluations: 3000 }"
    assert search(lambda x: x * [1, 0], 2, objectives(2) + config).hypervolume > 0
    assert caplog.text == ""
    assert search(zdt1, 2, objectives(2, "reference: -1") + config).hypervolume == 0
    assert "no member is better than every reference" in caplog.text
    saltus.minimize(lambda x: x, [1.0, 1.0], objectives(2) + config)
    assert "may improve without limit" in caplog.text
