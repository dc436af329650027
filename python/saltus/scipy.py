"""Saltus as a method of SciPy: `scipy.optimize.minimize(f, x0, method=saltus.scipy.method)`.

SciPy is imported when `method` is called.
"""

import inspect
import math
import warnings
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

from saltus._arrays import is_real
from saltus._config import ConfigLike
from saltus._scipy_config import Settings, config_of, count_in
from saltus._scipy_problem import Problem
from saltus._scipy_record import Ended, Record, Status
from saltus._scipy_search import search

__all__ = ["method"]


def _take(options: dict[str, Any], least: float, *names: str) -> float | None:
    """Removes an option under all the names that SciPy's methods give it. The first one counts."""
    given = [(name, one) for name in names if (one := options.pop(name, None)) is not None]
    for name, value in given:
        if not is_real(value) or not value >= least:
            raise ValueError(f"{name} = {value!r}: must be a number, and at least {least}")
    return float(given[0][1]) if given else None


def _result_of(record: Record) -> Any:
    from scipy.optimize import OptimizeResult

    best = record.best
    maxcv = float(best.excesses.max(initial=0))
    return OptimizeResult(
        x=best.x.copy(),
        fun=best.fun,
        nfev=record.nfev,
        nit=record.nit,
        maxcv=maxcv,
        constr_violation=maxcv,
    )


def _caller_of(callback: Callable[..., Any]) -> Callable[[Any], Any]:
    """Gives the callback a result in the form that its signature asks for. True means to stop."""
    try:
        parameters = inspect.signature(callback).parameters
    except ValueError:  # Some built-in functions have none.
        parameters = inspect.signature(lambda xk: None).parameters
    needed = [one for one in parameters.values() if one.default is one.empty]
    if sum(one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD) for one in needed) == 2:
        return lambda result: callback(result.x.copy(), result)

    def call(result: Any) -> None:
        if set(parameters) == {"intermediate_result"}:
            callback(intermediate_result=result)
        else:
            callback(result.x)

    return call


def _observe(call: Callable[[Any], Any] | None, prints: bool, record: Record) -> None:
    if prints:
        print(_figures_of(_result_of(record)))
    try:
        if call is not None and call(_result_of(record)):
            raise Ended(Status.CALLBACK, "`callback` returned True.")
    except StopIteration:
        raise Ended(Status.CALLBACK, "`callback` raised `StopIteration`.") from None


def _figures_of(result: Any) -> str:
    return f"nit {result.nit}, nfev {result.nfev}, fun {result.fun:.10g}, maxcv {result.maxcv:.3g}"


def _verdict_of(record: Record, ending: Ended) -> tuple[Status, str]:
    """A limit or the callback keeps its status, and the message adds what is wrong with `x`."""
    if record.best.failed:
        status, flaw = Status.NO_VALUE, "The objective or a constraint was never a finite number."
    elif record.violation(record.best) > 0:
        status, flaw = Status.INFEASIBLE, "No point met the constraints; see `maxcv`."
    else:
        return ending.status, str(ending)
    if ending.status in (Status.SUCCESS, Status.STALLED, Status.DIVERGED):
        return status, flaw
    return ending.status, f"{ending} {flaw}"


def method(
    fun: Callable[..., Any],
    x0: Any,
    args: Any = (),
    *,
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    seed: int | None = None,
    config: ConfigLike = None,
    disp: bool = False,
    verbose: int = 0,
    **options: Any,
) -> Any:
    """Minimises `fun` for `scipy.optimize.minimize`, and returns an `OptimizeResult`.

    The arguments up to `callback` are SciPy's. Derivatives are accepted, and never called. The
    others come from `options`, and an unknown one gives an `OptimizeWarning`.

    Args:
        seed: Replaces that of the config, which is 0 by default.
        config: Saltus's own, for the strategy, the population and further stop rules.
        disp, verbose: Print the outcome. With `verbose` above 1, each iteration is printed too.
        maxfev: The most evaluations. By default 5,000 n + 100 n² for n variables.
        maxiter: The most iterations, of 4 (n + 1) evaluations each.
        ftol, xtol: The `tol_fun` and `tol_x` of `cma_es`. SciPy's `tol` sets `ftol`.
        catol: How far a constraint may be broken. By default it follows the constraint's size.
    """
    from scipy.optimize import OptimizeWarning

    maxfev, maxiter = _take(options, 1, "maxfev", "maxfun"), _take(options, 0, "maxiter")
    ftol, xtol = _take(options, 0, "ftol", "fatol", "tol"), _take(options, 0, "xtol", "xatol")
    catol = _take(options, 0, "catol", "feasibility_tol")
    if options:
        # The caller of SciPy's `minimize` is two frames up.
        warnings.warn(f"Unknown solver options: {', '.join(options)}", OptimizeWarning, 3)
    if seed is not None and not (isinstance(seed, Integral) and 0 <= int(seed) < 2**64):
        raise ValueError(f"seed = {seed!r}: must be a whole number from 0 to 2**64 - 1")
    if callback is not None and not callable(callback):
        raise ValueError(f"callback = {repr(callback)[:80]}: must be callable")
    settings = Settings(config_of(config, seed), ftol, xtol, catol)
    problem = Problem(fun, x0, args, bounds, constraints)
    size = len(problem.start)
    record = Record(
        problem,
        maxfev or count_in(settings.config, "evaluations") or 5000 * size + 100 * size**2,
        math.inf if maxiter is None else maxiter,
        partial(_observe, None if callback is None else _caller_of(callback), verbose > 1),
    )
    try:
        search(record, settings)
    except Ended as ended:
        ending = ended
    try:
        record.end_iteration()
    except Ended as ended:
        ending = ended
    status, message = _verdict_of(record, ending)
    result = _result_of(record)
    result.update(success=status == Status.SUCCESS, status=int(status), message=message)
    if disp or verbose:
        print(message, _figures_of(result), sep="\n")
    return result
