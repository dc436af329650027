"""SciPy's calls run with Saltus by a change of `method` alone. SciPy itself is the oracle."""

import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, rosen

from saltus.scipy import method

pytestmark = pytest.mark.filterwarnings("error")
START = [-1.2, 1]


def minimize(fun, x0, **arguments):
    return optimize.minimize(fun, x0, method=method, **arguments)


def squares(x):
    return x @ x


def recorded(fun, points):
    def wrapper(x):
        points.append(x.copy())
        return fun(x)

    return wrapper


def test_scipy_is_imported_only_when_it_is_used():
    code = "import sys, saltus, saltus.scipy; assert 'scipy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def parabolas(x):
    return x[0] ** 2 + np.array([x[1], -x[1]])


def their_slopes(x):
    return np.array([[2 * x[0], 1], [2 * x[0], -1]])


TUTORIAL = {
    "trust-constr": {
        "hess": optimize.rosen_hess,
        "options": {"verbose": 1},
        "constraints": [
            LinearConstraint([[1, 2], [2, 1]], [-np.inf, 1], [1, 1]),
            NonlinearConstraint(
                parabolas, -np.inf, 1, their_slopes, lambda x, v: np.diag([2 * v.sum(), 0])
            ),
        ],
    },
    "SLSQP": {
        "options": {"ftol": 1e-9, "disp": True},
        "constraints": [
            {"type": "eq", "fun": lambda x: [x @ [2, 1] - 1], "jac": lambda x: [2.0, 1.0]},
            {"type": "ineq", "fun": lambda x: 1 - np.r_[x @ [1, 2], parabolas(x)]},
        ],
    },
}


@pytest.mark.parametrize("theirs", TUTORIAL)
def test_the_tutorials_rosenbrock_has_scipys_answer(theirs, capsys):
    call = {"jac": optimize.rosen_der, "bounds": Bounds([0, -0.5], [1, 2]), **TUTORIAL[theirs]}
    result = minimize(rosen, np.array([0.5, 0]), **call)
    assert result.message in capsys.readouterr().out
    expected = optimize.minimize(rosen, np.array([0.5, 0]), method=theirs, **call)
    assert isinstance(result, optimize.OptimizeResult) and result.success is True
    assert result.x == pytest.approx(expected.x, abs=1e-5)
    assert result.fun == rosen(result.x) == pytest.approx(expected.fun, abs=1e-7)
    assert result.maxcv == pytest.approx(abs(result.x @ [2, 1] - 1), abs=1e-15)
    assert result.maxcv <= 1e-9 and result.nfev < 2000


# By their numbers in Hock and Schittkowski: objective, start, equalities, inequalities, bounds.
PROBLEMS = {
    7: (
        lambda x: np.log(1 + x[0] ** 2) - x[1],
        [2, 2],
        lambda x: (1 + x[0] ** 2) ** 2 + x[1] ** 2 - 4,
        None,
        None,
    ),
    21: (
        lambda x: x[0] ** 2 / 100 + x[1] ** 2 - 100,
        [-1, -1],
        None,
        lambda x: 10 * x[0] - x[1] - 10,
        [(2, 50), (-50, 50)],
    ),
    39: (
        lambda x: -x[0],
        [2, 2, 2, 2],
        lambda x: [x[1] - x[0] ** 3 - x[2] ** 2, x[0] ** 2 - x[1] - x[3] ** 2],
        None,
        None,
    ),
    48: (
        lambda x: (x[0] - 1) ** 2 + (x[1] - x[2]) ** 2 + (x[3] - x[4]) ** 2,
        [3, 5, -3, 2, -2],
        lambda x: [x.sum() - 5, x[2] - 2 * (x[3] + x[4]) + 3],
        None,
        None,
    ),
    63: (
        lambda x: 1000 - x**2 @ [1, 2, 1] - x[0] * (x[1] + x[2]),
        [2, 2, 2],
        lambda x: [x @ [8, 14, 7] - 56, x @ x - 25],
        None,
        [(0, None)] * 3,
    ),
    71: (
        lambda x: x[0] * x[3] * x[:3].sum() + x[2],
        [1, 5, 5, 1],
        lambda x: x @ x - 40,
        lambda x: x.prod() - 25,
        [(1, 5)] * 4,
    ),
}


@pytest.mark.parametrize("number", PROBLEMS)
def test_classic_problems_have_scipys_answer(number):
    fun, x0, eq, ineq, bounds = PROBLEMS[number]
    constraints = [{"type": kind, "fun": f} for kind, f in (("eq", eq), ("ineq", ineq)) if f]
    call = {"bounds": bounds, "constraints": constraints}
    result = minimize(fun, x0, **call)
    expected = optimize.minimize(fun, x0, method="SLSQP", tol=1e-10, **call)
    assert result.success and result.maxcv <= 1e-9
    assert result.x == pytest.approx(expected.x, abs=1e-4)
    assert result.fun == pytest.approx(expected.fun, abs=1e-6)


@pytest.mark.parametrize(
    "constraints",
    [
        {"type": "ineq", "fun": lambda x, a, b: x @ a - b, "args": ([1, 2], 5)},
        ({"type": "EQ", "fun": lambda x, b: x @ [1, 2] - b, "args": [5]},),
        {"type": "ineq", "fun": lambda x: [x @ [1, 2] - 5, 5 - x @ [1, 2]]},
        {"type": "ineq", "fun": lambda x: [x @ [1, 2] - 5, math.inf]},
        LinearConstraint([1, 2], 5),
        LinearConstraint(sparse.csr_matrix([[1, 2], [1, 0]]), [5, -np.inf], [1e308, np.inf]),
        [LinearConstraint(sparse.csr_array([[1, 2]]), 5, 5), {"type": "ineq", "fun": sum}],
        NonlinearConstraint(lambda x: x, [1, 2], np.inf),
    ],
)
def test_forms_of_constraints(constraints):
    result = minimize(squares, [4, -3], constraints=constraints)
    assert result.success and result.x == pytest.approx([1, 2], abs=1e-5)


@pytest.mark.parametrize(
    ("bounds", "best"),
    [
        ([(1, None), (None, -2), (None, None)], [1, -2, 0]),
        (np.array([[1, 2], [-np.inf, np.inf], [3, 3]]), [1, 0, 3]),
        (Bounds(0.5, np.inf), [0.5, 0.5, 0.5]),
        (Bounds([1, -np.inf, -1e308], [1, -1, 1e308], keep_feasible=True), [1, -1, 0]),
        ([(-1e9, -1e5), (1e-9, 1e9), (-1, 1)], [-1e5, 1e-9, 0]),
        ([(2, 2)], [2, 2, 2]),
    ],
)
def test_forms_of_bounds(bounds, best):
    points = []
    result = minimize(recorded(lambda x: np.abs(x).sum(), points), [3, 3, 3], bounds=bounds)
    assert result.success and result.x == pytest.approx(best, abs=1e-6)
    pairs = np.c_[bounds.lb, bounds.ub] if isinstance(bounds, Bounds) else np.array(bounds, float)
    assert not (np.array(points) < pairs[:, 0]).any() and not (np.array(points) > pairs[:, 1]).any()


def test_a_constraint_that_must_stay_feasible_does():
    points, ball = [], NonlinearConstraint(squares, -np.inf, 2, keep_feasible=True)
    result = minimize(recorded(np.sum, points), [0, 0], constraints=ball)
    assert result.success and result.x == pytest.approx([-1, -1], abs=1e-5)
    assert max(map(squares, points)) <= 2 and result.nfev == len(points)


def test_args_and_a_gradient_that_comes_with_the_value():
    def both(x, centre):
        x -= centre  # The function may change its argument.
        return np.array([x @ x]), 2 * x

    for args in (3, (3,)):
        assert minimize(both, 0, args=args, jac=True).x == pytest.approx([3])


@pytest.mark.parametrize(
    ("units", "start"),
    [
        ([1e-9, 1e6], START),
        ([1e-7, 1e5], [0, 0]),
        ([1, 1], [1e-20, 1e-20]),
        ([1, 1], [1e-12, 0.5]),
        ([1, 1], [1e4, -1e4]),
    ],
)
@pytest.mark.parametrize("worth", [1e-20, 1e9])
def test_the_scales_of_the_start_and_the_objective_do_not_matter(units, start, worth):
    result = minimize(lambda x: worth * (1 + rosen(x / units)), np.multiply(start, units))
    assert result.success and result.x / units == pytest.approx([1, 1], abs=1e-5)


@pytest.mark.parametrize(("unit", "start"), [(1e-15, [1, 2]), (1e12, [1, 2]), (1, [1e6, 2e6])])
def test_the_scale_of_an_equality_does_not_matter(unit, start):
    circle = {"type": "eq", "fun": lambda x: unit * (x @ x - 2)}
    result = minimize(np.sum, start, constraints=circle)
    assert result.success and result.x == pytest.approx([-1, -1], abs=1e-5)
    assert result.x @ result.x == pytest.approx(2, abs=1e-8)


@pytest.mark.parametrize(
    ("fun", "size"),
    [
        (lambda x: np.abs(x - 2).max(), 4),
        (lambda x: np.floor(100 * np.abs(x - 2)).sum(), 3),
        (lambda x: squares(x - 2) if x[0] > 1.1 else math.nan, 2),
        (lambda x: squares(np.cumsum(x - 2)), 20),
    ],
)
def test_rough_and_larger_problems(fun, size):
    result = minimize(fun, np.ones(size))
    assert result.success and result.x == pytest.approx(np.full(size, 2), abs=0.01)


@pytest.mark.parametrize("maxfev", [1, 2, 37])
def test_the_budget_is_exact_and_the_best_point_is_returned(maxfev):
    points = []
    result = minimize(recorded(rosen, points), START, options={"maxfev": maxfev})
    assert (result.success, result.status, result.nfev, len(points)) == (False, 1, maxfev, maxfev)
    assert result.fun == rosen(result.x) == min(map(rosen, points))


@pytest.mark.parametrize("maxiter", [0, 3])
def test_iterations_are_limited(maxiter):
    seen = []
    result = minimize(rosen, START, callback=seen.append, options={"maxiter": maxiter})
    assert (result.success, result.status, result.nit, len(seen)) == (False, 2, maxiter, maxiter)


def test_tolerances_end_a_search_sooner():
    def cone(x):
        return np.abs(x - 2).sum()

    exact = minimize(cone, START)
    for loose in ({"tol": 1e-3}, {"options": {"xatol": 1e-3}}):
        result = minimize(cone, START, **loose)
        assert result.success and result.fun < 1e-2 and result.nfev < exact.nfev
    line = LinearConstraint([1, 0], 1, 1)
    result = minimize(squares, START, constraints=line, options={"catol": 0.25})
    assert result.success and [result.x[0], result.maxcv] == pytest.approx([0.75, 0.25])


def test_failure_is_reported():
    noise = np.random.default_rng(0)
    apart = {"constraints": LinearConstraint([1, 1], 3), "bounds": [(0, 1)] * 2}
    for fun, call, status, words in [
        (lambda x: math.nan, {}, 3, "never a finite"),
        (squares, apart, 4, "No point met"),
        (squares, {**apart, "options": {"maxfev": 9}}, 1, "9 evaluations was reached. No point"),
        (np.sum, {}, 5, "without limit"),
        (lambda x: 1, {}, 6, "same value"),
        (lambda x: x @ x + noise.normal(), {}, 6, "did not converge"),
        (rosen, {"options": {"config": "stop { generations: 3 }"}}, 7, "stop.generations"),
    ]:
        result = minimize(fun, [1, 2], **call)
        assert (result.success, result.status) == (False, status) and words in result.message
        assert result.maxcv == pytest.approx(1 if "bounds" in call else 0)


def test_each_form_of_callback_sees_every_iteration():
    points, results, pairs = [], [], []
    callbacks = (
        lambda xk: points.append(xk) or True,
        lambda intermediate_result: results.append(intermediate_result),
        lambda xk, state: pairs.append((xk, state.nit)),
    )
    result = [minimize(rosen, START, callback=one) for one in callbacks][-1]
    assert result.success and [nit for _, nit in pairs] == list(range(1, result.nit + 1))
    assert np.array_equal(points, [one.x for one in results])
    assert np.array_equal(points, [xk for xk, _ in pairs])
    assert [one.fun for one in results] == sorted(map(rosen, points), reverse=True)
    assert np.array_equal(points[-1], result.x)


def test_a_callback_stops_the_search_as_in_scipy():
    def stop(intermediate_result):
        raise StopIteration

    result, expected = (
        minimize(rosen, START, callback=stop),
        optimize.minimize(rosen, START, callback=stop),
    )
    assert all(result[key] == expected[key] for key in ("success", "status", "message", "nit"))
    result = minimize(rosen, START, callback=lambda xk, state: state.nit == 2)
    assert (result.status, result.nit) == (99, 2)


@pytest.mark.parametrize("kind", [ZeroDivisionError, StopIteration])
def test_the_objectives_exception_reaches_the_caller(kind):
    def fun(x):
        if rosen(x) < 1:
            raise kind
        return rosen(x)

    with pytest.raises(kind):
        minimize(fun, START)


def test_unknown_options_warn_as_in_scipy():
    warnings = []
    for one in (method, "Powell"):
        with pytest.warns(optimize.OptimizeWarning) as caught:
            optimize.minimize(squares, START, method=one, options={"eps": 1, "colour": 2})
        warnings.append([(str(warning.message), warning.filename) for warning in caught])
    assert warnings[0] == warnings[1]


def test_the_seed_and_the_config_reach_the_search():
    def points_of(**options):
        minimize(recorded(rosen, points := []), START, options={"maxfev": 300, **options})
        return np.array(points).tolist()

    # A surrogate's first steps may draw nothing at random.
    assert points_of() == points_of(seed=0) != points_of(seed=5) == points_of(config={"seed": 5})
    assert points_of(config="snes {}") != points_of(config="cma_es {}") != points_of()
    assert minimize(rosen, START, options={"config": "stop { evaluations: 50 }"}).nfev == 50
    result = minimize(rosen, START, options={"config": "stop { target: 0.01 }"})
    assert result.success and 1e-9 < result.fun <= 0.01


def rastrigin(x):
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x))


def test_restarts_or_basinhopping_find_the_global_minimum():
    options = {"config": "cma_es { restarts: IPOP }", "maxfev": 8000}
    assert minimize(rastrigin, [3, 3], bounds=[(-5, 5)] * 2, options=options).fun < 1e-9
    local = {"method": method}
    result = optimize.basinhopping(rastrigin, [3, 3], 15, stepsize=1, minimizer_kwargs=local, rng=1)
    assert result.fun < 1e-9 and result.minimization_failures == 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ({"x0": [1, math.nan]}, "x0 must be"),
        ({"fun": lambda x: x}, "one number"),
        ({"fun": lambda x: None}, "the objective"),
        ({"bounds": [(0, 1)] * 3}, "3 limits on a side for 2"),
        ({"bounds": [(0, 1), (2, 1)]}, "value 1 cannot lie from 2.0 to 1.0"),
        ({"bounds": (0, 1)}, "for each variable"),
        ({"constraints": {"type": "less", "fun": sum}}, "'eq' or 'ineq'"),
        ({"constraints": {"type": "eq"}}, "needs a function"),
        ({"constraints": [sum]}, "constraint 0 must be"),
        ({"constraints": LinearConstraint([1, 2, 3], 0)}, "3 columns for 2"),
        ({"constraints": LinearConstraint([1, 0], 0, keep_feasible=True)}, "x0 must meet"),
        ({"constraints": LinearConstraint(np.ones((1001, 2)), 0)}, "1,001 values"),
        ({"constraints": {"type": "ineq", "fun": lambda x: x[x < 1]}}, "1 values, and then 2"),
        ({"callback": 3}, "callback = 3"),
        ({"tol": -1}, "tol = -1"),
        ({"options": {"maxfev": "many"}}, "maxfev = 'many'"),
        ({"options": {"seed": 0.5}}, "seed = 0.5"),
        ({"options": {"config": "goal: MAXIMIZE"}}, "goal: MAXIMIZE"),
        ({"options": {"config": "cma_es { noisy: true }"}}, "call saltus.minimize"),
        ({"options": {"config": "repeats: 2"}}, "`repeats`"),
    ],
)
def test_a_mistake_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        minimize(**{"fun": squares, "x0": START, **call})
