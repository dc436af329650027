"""Evaluations that fail now and then, and generations that are cut short."""

import numpy as np
import pytest
from conftest import outputs
from safetensors.numpy import load_file

import saltus

SHORT = "population: 10 stop { generations: 8 } "


def flaky(x, seed):
    return np.nan if seed % 3 == 0 else float(x @ x)


def spied(function):
    def spy(*arguments):
        spy.calls.append((*arguments, function(*arguments)))
        return spy.calls[-1][-1]

    spy.calls = []
    return spy


@pytest.mark.parametrize("more", ["", "repeats: 3", "journal: true", "open_es {} repeats: 2"])
def test_retries_hide_failures_and_each_has_a_new_seed(more):
    spy = spied(flaky)
    result = saltus.minimize(spy, np.ones(3), f"{SHORT} retries: 20 {more}", seeded=True, out="a")
    steady = saltus.minimize(lambda x: float(x @ x), np.ones(3), SHORT + more, out="b")
    assert outputs("a") == outputs("b")
    assert (result.evaluations, result.failures) == (steady.evaluations, 0)
    failed = sum(np.isnan(value) for *_, value in spy.calls)
    assert (
        len({seed for _, seed, _ in spy.calls}) == result.evaluations + failed > result.evaluations
    )


def test_an_evaluation_fails_once_its_retries_are_spent(caplog):
    spy = spied(lambda x: np.inf if x[0] > 1 else float(x @ x))
    result = saltus.minimize(spy, np.ones(3), SHORT + "retries: 2")
    assert result.failures > 0
    assert len(spy.calls) == result.evaluations + 2 * result.failures
    assert f"there were {2 * result.failures} retries" in caplog.text


def test_workers_and_a_resume_change_no_retry():
    config = SHORT + "retries: 1 journal: true"
    saltus.minimize(flaky, np.ones(3), config, seeded=True, out="whole", workers=2)

    def broken(x, seed):
        if len(first.calls) == 47:
            raise OSError
        return flaky(x, seed)

    first, second = spied(broken), spied(flaky)
    with pytest.raises(OSError):
        saltus.minimize(first, np.ones(3), config, seeded=True, out="parts")
    saltus.minimize(second, np.ones(3), config, seeded=True, out="parts", resume=True)
    assert outputs("parts") == outputs("whole")
    assert not {call[1] for call in first.calls} & {call[1] for call in second.calls}


def test_retries_are_refused_where_they_have_no_effect():
    with pytest.raises(ValueError, match="retries = 1: has no effect in your own loop"):
        saltus.Engine("retries: 1", [1.0])
    with pytest.raises(ValueError, match="retries = 1: is for a function or a command"):
        saltus.train("retries: 1 task { control { environment: 'cartpole' } }")


@pytest.mark.parametrize("more", ["", "journal: true", "open_es {}"])
def test_failures_count_repeats_as_evaluations_do(more):
    spy = spied(flaky)
    result = saltus.minimize(spy, np.ones(3), f"{SHORT} repeats: 4 {more}", seeded=True, out="run")
    assert result.evaluations == len(spy.calls)
    assert result.failures == sum(np.isnan(value) for *_, value in spy.calls)


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
@pytest.mark.parametrize("more", ["", "journal: true", "open_es {}", "repeats: 2"])
def test_the_best_of_an_unfinished_generation_is_kept(more, error):
    def cost(x, seed):
        return -5.0 if seed in lucky else float(x @ x)

    def cut_short(x, seed):
        if np.array_equal(x, last_point) and seed == last_seed:
            raise error
        return cost(x, seed)

    lucky, spy = [], spied(cost)
    saltus.minimize(spy, np.ones(3), SHORT + more, seeded=True, out="spied")
    winner, (last_point, last_seed, _) = spy.calls[-3][0], spy.calls[-1]
    lucky += [seed for point, seed, _ in spy.calls if np.array_equal(point, winner)]
    with pytest.raises(error):
        saltus.minimize(cut_short, np.ones(3), SHORT + more, seeded=True, out="parts")
    assert load_file("parts/best.safetensors")["x"].tolist() == winner.tolist()

    saltus.minimize(cost, np.ones(3), SHORT + more, seeded=True, out="parts", resume=True)
    saltus.minimize(cost, np.ones(3), SHORT + more, seeded=True, out="whole")
    assert outputs("parts") == outputs("whole")


@pytest.mark.parametrize("retries", [0, 2])
def test_repeats_that_often_fail_get_advice_to_retry(retries, caplog):
    config = f"repeats: 4 retries: {retries} stop {{ generations: 10 }}"
    saltus.minimize(lambda x, seed: x @ x if seed % 4 else np.nan, [1, 1], config, seeded=True)
    assert ("set `retries`" in caplog.text) == (retries == 0)
