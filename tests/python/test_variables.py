import csv
import math
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest

import saltus

MIXED = """
    variable { name: "shift" lower: -3 upper: 5 }
    variable { name: "rate" lower: 1e-6 upper: 1 log: true }
    variable { name: "layers" lower: 1 upper: 20 integer: true start: 15 }
    variable { name: "kind" choice: ["a", "b", "c", "d"] start: "d" }
"""


def mixed(p):
    return (
        (p["shift"] - 2) ** 2
        + math.log10(p["rate"] / 0.02) ** 2
        + (p["layers"] - 7) ** 2
        + {"a": 2, "b": 0, "c": 1, "d": 3}[p["kind"]]
    )


def sphere(x):
    return float(x @ x)


def test_without_a_start_a_point_is_a_dict_of_typed_values():
    seen = []
    result = saltus.minimize(lambda p: seen.append(p) or mixed(p), config=MIXED)
    assert seen[0] == {"shift": 1, "rate": pytest.approx(1e-3), "layers": 15, "kind": "d"}
    assert [type(value) for value in seen[-1].values()] == [float, float, int, str]
    wanted = {"shift": 2, "rate": 0.02, "layers": 7, "kind": "b"}
    assert result.best == pytest.approx(wanted, rel=1e-4)
    assert (result.stop_reason, result.stop_detail) == ("converged", "tol_fun")

    again = saltus.minimize(mixed, result.best, MIXED + "stop { generations: 1 }")
    assert (again.best, again.best_fitness) == (result.best, result.best_fitness)


def test_a_batch_has_an_array_of_each_type():
    def together(p):
        assert (p["layers"].dtype, p["kind"].dtype) == (np.int64, object)
        return [
            mixed(dict(zip(p, values, strict=True))) for values in zip(*p.values(), strict=True)
        ]

    batched = saltus.minimize(together, None, MIXED, batch=True)
    assert batched.best == saltus.minimize(mixed, None, MIXED).best


def test_an_engine_keeps_its_variables_and_bounds_through_a_pickle():
    for engine in (saltus.Engine(MIXED), saltus.Engine("", {"w": [2.5]}, lower=2, upper=3)):
        copy = pickle.loads(pickle.dumps(engine))
        assert [copy.sample(t) for t in copy.ask()] == [engine.sample(t) for t in engine.ask()]


@pytest.mark.parametrize(
    ("lower", "upper"), [(2, 3), ([2, 2, 2], np.full(3, 3, np.float32)), (2, [3, np.inf, 4])]
)
def test_bounds_are_numbers_or_arrays(lower, upper):
    result = saltus.minimize(sphere, [2.5, 2.5, 3], lower=lower, upper=upper)
    np.testing.assert_allclose(result.best, 2, atol=1e-9)
    assert result.best.min() >= 2 and sphere(result.best) == result.best_fitness


def test_bounds_of_named_arrays_go_by_name():
    start = {"a": np.ones((2, 2)), "b": np.ones(2)}
    total = lambda p: float(sum(np.square(value).sum() for value in p.values()))  # noqa: E731
    best = saltus.minimize(total, start, lower={"a": [0.5, 1]}).best
    np.testing.assert_allclose(best["a"], [[0.5, 1], [0.5, 1]], atol=1e-8)
    np.testing.assert_allclose(best["b"], 0, atol=1e-5)


@pytest.mark.parametrize(
    ("start", "options", "words"),
    [
        ([1, 1], {"lower": [0, 0, 0]}, "lower has shape"),
        ([1, 1], {"lower": [0, 2]}, r'"x"\[1\] is 1: it must be within'),
        ([1, 1], {"lower": 1, "upper": [2, 0]}, "lower is above upper"),
        ([1, 1], {"upper": np.nan}, "must be a number"),
        ({"a": 1}, {"upper": {"b": 1}}, "upper names 'b'"),
        ({"a": [1]}, {"upper": [1]}, "must be one too"),
        (None, {}, "a start is needed"),
        ({"rate": 1}, {"config": "variable { name: 'rtae' }"}, "must name a tensor"),
        ({"kind": "z"}, {"config": MIXED}, "must be one of"),
    ],
)
def test_what_does_not_fit_is_refused(start, options, words):
    with pytest.raises(ValueError, match=words):
        saltus.minimize(sphere, start, **options)


def noisy(x, seed):
    with Path("calls").open("a") as calls:
        calls.write(f"{seed}\n")
    if Path("limit").exists() and len(Path("calls").read_text().split()) > 30:
        raise OSError("the licence has run out")
    return sphere(x) + seed % 7 * 1e-3


@pytest.mark.parametrize("workers", [1, 2])
def test_the_journal_spares_what_was_paid_for(workers):
    config = "journal: true repeats: 2 population: 6 stop { generations: 4 }"
    options = {"seeded": True, "resume": True, "workers": workers}
    whole = saltus.minimize(noisy, [1, 2], config, out="whole", seeded=True)
    assert whole.evaluations == len(Path("calls").read_text().split()) == 2 + 4 * 6 * 2
    Path("calls").unlink()
    Path("limit").touch()
    with pytest.raises(OSError, match="licence"):
        saltus.minimize(noisy, [1, 2], config, out="parted", **options)
    paid = len(Path("parted/evaluations.csv").read_text().splitlines()) - 1
    assert 30 - 2 * (workers - 1) <= paid <= 30
    Path("calls").unlink()
    Path("limit").unlink()
    parted = saltus.minimize(noisy, [1, 2], config, out="parted", **options)
    assert len(Path("calls").read_text().split()) == whole.evaluations - paid
    assert parted.mean.tolist() == whole.mean.tolist()
    with Path("parted/evaluations.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == whole.evaluations
    assert [rows[0][name] for name in ("generation", "x[0]", "x[1]")] == ["0", "1", "2"]


def test_train_runs_a_command_without_a_folder():
    config = """variable { name: "n" integer: true lower: 3 upper: 9 } stop { target: 3 }
        task { command { argv: ["echo", "{n}"] } }"""
    assert saltus.train(config).best == {"n": 3}


def test_start_weights_carry_a_choice_by_its_text():
    def start(kind, out=None):
        weights = "" if out else "start_weights: 'first'"
        config = f"variable {{ name: 'c' {kind} }} stop {{ generations: 0 }} {weights}"
        return saltus.minimize(lambda p: 0, config=config, out=out).mean["c"]

    assert start("choice: ['4', '16', '8'] start: '16'", "first") == "16"
    assert start("choice: ['2', '4', '8', '16']") == "16"
    assert start("lower: 1 upper: 20 integer: true") == 16
    with pytest.raises(ValueError, match='"c" is "16", which is not among'):
        start("choice: ['4', '8']")


def test_a_networks_start_is_not_for_variables_to_give():
    task = "task { control { environment: 'pendulum' } } variable { name: 'layers.0.weight' "
    with pytest.raises(ValueError, match="no effect on a network; use start_weights"):
        saltus.train(task + "start: 1 }")
    with pytest.raises(ValueError, match="set frozen: true"):
        saltus.train(task + "lower: 1 upper: 1 }")


def test_an_infinite_bound_is_no_bound():
    def search(bounds, out):
        config = {"variable": [{"name": "x", "start": 1, **bounds}], "stop": {"generations": 60}}
        return saltus.minimize(lambda p: (p["x"] - 40) ** 2, config=config, out=out, resume=True)

    for extra in ({}, {"log": True}, {"integer": True}):
        plain = search(extra, f"plain{len(str(extra))}")
        assert (
            search({"lower": -np.inf, "upper": np.inf, **extra}, f"open{len(str(extra))}").best
            == plain.best
        )
    assert search({"lower": 0, "upper": np.inf}, "half").best["x"] == pytest.approx(40, rel=1e-3)
    assert search({"lower": 0, "upper": np.inf}, "half").generations > 0
    with pytest.raises(ValueError, match="lower = inf: must be a finite number"):
        search({"lower": np.inf}, "wrong")


@pytest.mark.parametrize(("more", "advised"), [("", True), ("log: true", False)])
def test_starts_of_very_different_sizes_get_a_notice(more, advised, caplog):
    config = f"""variable {{ name: 'farads' start: 1e-9 lower: 1e-12 {more} }}
        variable {{ name: 'newtons' start: 5e4 lower: 0 }} stop {{ generations: 1 }}"""
    saltus.minimize(lambda point: point["newtons"], config=config)
    assert ("range from 1e-09 to 5e+04" in caplog.text) == advised


def test_a_series_whose_labels_are_in_another_order_is_refused():
    start, lower = pandas.Series({"x": 3.0, "y": 2.0}), pandas.Series({"x": 1, "y": 0.25})
    assert saltus.minimize(lambda p: p @ p, start, lower=lower).best == pytest.approx([1, 0.25])
    with pytest.raises(ValueError, match=r"lower is a Series.*order \['x', 'y'\]"):
        saltus.minimize(lambda p: p @ p, start, lower=lower[::-1])
    with pytest.raises(ValueError, match="the told value is a Series"):
        saltus.Engine("cma_es {}", start).tell_point(start[::-1], 0)
    with pytest.raises(ValueError, match=r"the start is a Series.*order \['y', 'x'\]"):
        saltus.Engine("variable { name: 'y' lower: 0 } variable { name: 'x' upper: 9 }", start)


def test_a_search_that_escapes_a_constraint_without_a_slope_says_so():
    config = "variable { name: 'x' start: 1 } constraint { name: 'works' lower: 1 } cma_es {}"
    result = saltus.minimize(lambda p: (p["x"], 0), config=config)
    assert result.stop_reason == "diverged" and "a constraint holds" in result.explanation
