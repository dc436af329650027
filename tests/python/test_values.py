"""The values that users have at hand, at every front door."""

import copy
import math
import pickle
from decimal import Decimal
from fractions import Fraction

import gymnasium
import ml_dtypes
import numpy as np
import pytest

import saltus

SHORT = "population: 8 stop { generations: 3 } "


class Tensor:
    """As PyTorch's, it gives no array if it requires a gradient or is bfloat16."""

    def __init__(self, values, dtype="float32", requires_grad=False):
        self.values = np.array(values, "float32" if dtype == "bfloat16" else dtype)
        self.dtype, self.requires_grad = dtype, requires_grad

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad")
        if self.dtype == "bfloat16":
            raise TypeError("Got unsupported ScalarType BFloat16")
        return np.asarray(self.values, dtype)

    def detach(self):
        return Tensor(self.values, self.dtype)

    def cpu(self):
        return self

    def float(self):
        return Tensor(self.values, "float32", self.requires_grad)


# Each makes one number of its kind.
KINDS = {
    "gradient": lambda v: Tensor(v, requires_grad=True),
    "bfloat16": lambda v: Tensor(v, "bfloat16"),
    "both": lambda v: Tensor(v, "bfloat16", True),
    "ml_dtypes": lambda v: np.array(v, ml_dtypes.bfloat16)[()],
    "decimal": Decimal,
    "fraction": Fraction,
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def eighths(x):
    """Every kind holds these exactly."""
    return float(np.clip(np.round(x[0] * 64), -100, 100)) / 8


def objects(values):
    array = np.empty(len(values), object)
    for index, value in enumerate(values):
        array[index] = value
    return array


@every_kind
def test_a_result_of_any_kind_counts_as_its_float(kind):
    def figures(f, **options):
        result = saltus.minimize(f, [0.5], SHORT, **options)
        return result.best_fitness, result.mean.tolist(), result.failures

    expected = figures(eighths)
    assert figures(lambda x: kind(eighths(x))) == expected
    assert figures(lambda x: [kind(eighths(x))]) == expected
    for pack in (list, tuple, objects):
        assert figures(lambda xs, p=pack: p([kind(eighths(x)) for x in xs]), batch=True) == expected


@pytest.mark.parametrize("name", ["gradient", "bfloat16", "both", "ml_dtypes"])
def test_a_whole_tensor_is_a_start_and_a_batchs_result(name):
    kind = KINDS[name]
    expected = saltus.maximize(eighths, np.float32([0.5, 2]), SHORT)
    result = saltus.maximize(
        lambda xs: kind([eighths(x) for x in xs]), kind([0.5, 2]), SHORT, batch=True
    )
    assert result.mean.dtype == np.float32
    assert result.mean.tolist() == expected.mean.tolist()


@every_kind
def test_every_kind_passes_every_door(kind):
    engine = saltus.Engine("population: 4", [kind(0.5), 2], lower=kind(0), upper=[kind(4), None])
    assert engine.mean() == pytest.approx([0.5, 2])
    engine.tell((0, 0), kind(1.5))
    engine.tell_log([(engine.fingerprint(), (0, member), kind(3.5)) for member in (1, 2, 3)])
    assert engine.update().fitness_mean == 3

    weights = np.ones(2)
    saltus.Optimizer("optimizer { learning_rate: 0.5 sgd { momentum: 0 } }").update(
        "w", weights, [kind(1), kind(-2)]
    )
    assert weights.tolist() == [0.5, 2]

    class Once(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Box(-9, 9, (2,))

        def reset(self, seed=None, options=None):
            return [kind(1), kind(2)], {}

        def step(self, action):
            return [kind(1), kind(2)], kind(2.5), True, False, {}

    trained = saltus.train(SHORT, Once)
    assert trained.test_fitness == 2.5
    assert trained.policy([kind(1), kind(0.5)]).tolist() == trained.policy([1, 0.5]).tolist()


@pytest.mark.parametrize(
    "value", [Decimal("NaN"), Decimal("sNaN"), Decimal("-1e999"), Fraction(10**400), -(10**400)]
)
def test_what_no_float_holds_is_a_failure(value):
    single = saltus.minimize(lambda x: value, [1], SHORT)
    batched = saltus.minimize(lambda xs: [value] * len(xs), [1], SHORT, batch=True)
    assert single.failures == single.evaluations == batched.failures > 0


@pytest.mark.parametrize("odd", [None, "1", b"1", 1j, object(), {1}, np.datetime64(1, "s")])
def test_what_is_no_number_is_refused_among_those_that_are(odd):
    for values in ([Decimal(1), odd], objects([Fraction(1), odd]), [KINDS["both"](1), odd]):
        with pytest.raises(ValueError, match="the start must be"):
            saltus.Engine("", values)


def test_a_config_takes_decimals_and_a_tensor_is_not_written_in_place():
    config = saltus.Config({"open_es": {"sigma": Decimal("0.25")}})
    assert str(config) == str(saltus.Config("open_es { sigma: 0.25 }"))
    with pytest.raises(ValueError, match=r"detach\(\).numpy\(\)"):
        saltus.Optimizer().update("w", Tensor([1]), [1])


def state_dict(make, *floats):
    return {
        "count": make(2**60 + 1, "int64"),
        **{name: make([1, 2], name) for name in floats},
        "mask": make([[True, False]], "bool"),
        "codes": make([3, 200], "uint8"),
    }


def described(point):
    return [(name, np.asarray(value).dtype, np.shape(value)) for name, value in point.items()]


def check(point, start):
    assert described(point) == described(start)
    assert point["count"] == 2**60 + 1
    assert (point["mask"].tolist(), point["codes"].tolist()) == ([[True, False]], [3, 200])


@pytest.mark.parametrize(("make", "config"), [(np.array, ""), (Tensor, "revision: 1")])
def test_integers_are_searched_in_a_dict_of_arrays_and_in_the_first_revision(make, config):
    start = {"w": make([1.0, 2.0]), "k": make([3, 4], "int64")}
    assert list(saltus.Engine(config, start).layout()) == ["w", "k"]


@pytest.mark.parametrize("floats", [["float32"], ["float16"], ["float16", "float32", "float64"]])
def test_a_state_dict_keeps_its_types_and_its_buffers(floats, caplog):
    start = state_dict(Tensor, *floats)

    def loss(point):
        check(point, start)
        point["codes"] += 1  # Each point has a copy.
        return sum(np.sum((point[name].astype(float) - 1.5) ** 2) for name in floats)

    def losses(points):
        rows = range(len(points["count"]))
        return [loss({name: values[row] for name, values in points.items()}) for row in rows]

    config = "cma_es { sigma: 0.3 } stop { generations: 80 }"
    result = saltus.minimize(loss, start, config)
    assert "not searched: 'count', 'mask', 'codes'" in caplog.text
    assert result.best_fitness < 1e-4
    check(result.mean, start)
    assert loss(result.best) == result.best_fitness
    assert saltus.minimize(losses, start, config, batch=True).best_fitness == result.best_fitness

    engine = saltus.Engine("", start)
    assert list(engine.layout()) == floats
    for same in (engine, pickle.loads(pickle.dumps(engine)), copy.deepcopy(engine)):
        for point in (same.sample((0, 1)), same.mean(), same.best()):
            check(point, start)


def test_a_state_dict_reaches_workers_and_resumes():
    start = {"w": Tensor([1, 2], requires_grad=True), "n": Tensor(7, "int64")}

    def run(generations, **options):
        config = f"stop {{ generations: {generations} }}"
        return saltus.minimize(lambda p: p["w"] @ p["w"] + p["n"], start, config, **options)

    run(2, out="run", workers=2)
    resumed = run(4, out="run", resume=True).mean
    assert (resumed["w"].tolist(), resumed["n"]) == (run(4).mean["w"].tolist(), 7)


@pytest.mark.parametrize("named", [False, True])
def test_a_narrow_tensor_stays_inside_its_bounds(named):
    start, seen = state_dict(Tensor, "float16", "float32", "float64"), []

    def total(point):
        seen.extend([*point["float16"].tolist(), *point["float32"].tolist()])
        return sum(seen[-4:])

    # Both types round 0.9 down.
    lower = {"float16": 0.9, "float32": 0.9, "codes": 0} if named else 0.9
    assert saltus.minimize(total, start, lower=lower).best_fitness == pytest.approx(3.6, abs=0.01)
    assert min(seen) >= 0.9
    with pytest.raises(ValueError, match="'codes' is beyond upper"):
        saltus.Engine("", start, upper={"codes": 100})


@pytest.mark.parametrize(
    "start",
    [
        {"a": 1},
        {"a": np.array([0, 0])},
        {"a": Tensor([0, 0], "int64")},
        {"a": 1, "b": np.ones(2)},
        {"a": [0, 0], "b": np.ones(2, np.float32)},
        {"a": np.int64(1), "b": np.float64(1)},
        {"a": np.array([0, 0]), "b": 0.5},
        {"a": np.ones(2, np.float32), "b": np.ones(2)},
    ],
)
def test_other_starts_are_searched_in_float64(start, caplog):
    best = saltus.minimize(lambda p: sum(np.sum((v - 0.25) ** 2) for v in p.values()), start).best
    for values in best.values():
        assert values.dtype == np.float64
        np.testing.assert_allclose(values, 0.25, atol=1e-4)
    assert "not searched" not in caplog.text


def test_integers_alone_or_as_a_variable_are_searched():
    for start in ([0, 0], np.zeros(2, int)):
        best = saltus.minimize(lambda x: np.sum((x - 0.25) ** 2), start).best
        assert best == pytest.approx([0.25, 0.25], abs=1e-4)
    config = "variable { name: 'n' lower: 0 upper: 9 integer: true }"
    start = {"w": np.ones(1), "n": np.array(1)}
    assert saltus.minimize(lambda p: p["w"] ** 2 + abs(p["n"] - 4), start, config).best["n"] == 4


def test_none_is_an_open_bound():
    lower, upper = zip((2, None), (None, None), (None, -1), strict=True)
    for pack in (tuple, list, np.array):
        result = saltus.minimize(lambda x: x @ x, [3, 3, -3], lower=pack(lower), upper=pack(upper))
        assert result.best == pytest.approx([2, 0, -1], abs=1e-4)

    def sample(none, other):
        start = {"a": np.ones((2, 2)), "b": 1.0}
        lower, upper = {"a": [[0, none], [none, 1]], "b": none}, {"a": other, "b": 3}
        point = saltus.Engine("", start, lower=lower, upper=upper).sample((0, 0))
        return point["a"].tolist(), point["b"]

    assert sample(None, None) == sample(-math.inf, math.inf)


def first_choice(choices, start):
    config = {"variable": [{"name": "c", "choice": choices}], "stop": {"generations": 0}}
    chosen = saltus.minimize(lambda p: 0, {"c": start}, config).best["c"]
    assert saltus.Engine(config, {"c": start}).mean()["c"] == chosen
    return chosen


@pytest.mark.parametrize(
    ("choices", "start", "meant"),
    [
        *((["1", "2", "4"], two, "2") for two in (2, "2", 2.0, np.int8(2), Tensor(2), Decimal(2))),
        (["1", "2", "4"], 4, "4"),
        (["auto", "0.1", "1e-3"], 0.001, "1e-3"),
        (["auto", "0.1", "1e-3"], np.float32(0.1), "0.1"),
        (["true", "false"], True, "true"),
        (["a", "b", "c"], 2, "c"),
    ],
)
def test_a_number_starts_at_the_choice_that_spells_it(choices, start, meant):
    assert first_choice(choices, start) == meant


@pytest.mark.parametrize(
    ("choices", "start"), [(["1", "2", "4", "8"], 3), (["auto", "1"], 0), (["1", "01", "2"], 1)]
)
def test_a_number_that_spells_no_one_choice_is_refused(choices, start):
    with pytest.raises(ValueError, match="must be one of"):
        first_choice(choices, start)


def test_an_id_without_its_version_means_the_latest(caplog):
    config = SHORT + "task { control { test_episodes: 2 } }"
    expected = saltus.train(config, "CartPole-v1")
    assert "version" not in caplog.text
    for workers in (1, 2):
        result = saltus.train(config, "CartPole", workers=workers)
        assert (result.steps, result.test_fitness) == (expected.steps, expected.test_fitness)
    assert "the latest, CartPole-v1" in caplog.text
    for wrong in ("CartPol", "CartPole-v9", "no id!"):
        with pytest.raises(ValueError, match=wrong[:5]):
            saltus.train(config, wrong)
