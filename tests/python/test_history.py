"""A run's history: in its result, in its folder, and as a data frame."""

import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest

import saltus

BUDGET = "stop { evaluations: 200 }"


@pytest.mark.parametrize("more", ["", "journal: true", "open_es {}", "repeats: 2", "retries: 1"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_has_every_call_in_the_form_of_the_start(dtype, more):
    calls = []

    def f(x):
        calls.append((x.copy(), float(np.square(x).sum())))
        return calls[-1][1]

    result = saltus.minimize(f, np.ones((2, 3), dtype), BUDGET + more, out="run")
    for history in (
        result.history,
        saltus.load_history("run"),
        pickle.loads(pickle.dumps(result)).history,
    ):
        assert len(history) == result.evaluations and list(history.outputs) == ["fitness"]
        assert (history.points.shape[1:], history.points.dtype) == ((2, 3), dtype)
        rows = zip(history.points.tolist(), history.outputs["fitness"].tolist(), strict=True)
        assert sorted(rows) == sorted((x.tolist(), value) for x, value in calls)


def test_only_a_journal_or_a_small_budget_keeps_one():
    for stop in ("generations: 3", "generations: 3 evaluations: 100001"):
        assert saltus.minimize(sum, [1], f"stop {{ {stop} }}", out=stop).history is None
        with pytest.raises(ValueError, match="at most 100,000"):
            saltus.load_history(stop)
    assert len(saltus.minimize(sum, [1], "stop { generations: 3 evaluations: 1e5 }").history) == 13


def test_names_stay_apart_and_stay_text_in_the_file_and_in_a_data_frame():
    variables = [{"name": "cause", "choice": ["=1+1", "a,b", "<b>"]}, {"name": "x", "start": 1}]
    config = {"variable": variables, "objective": {"name": "=1+1"}, "stop": {"evaluations": 60}}

    def f(p):
        late = {"late": 1} if abs(p["x"]) < 0.5 else {}
        return {"=1+1": p["x"] ** 2, "x": 7, "seconds": 8} | late

    result = saltus.minimize(f, config=config, out="run")
    header, start = Path("run/evaluations.csv").read_text().splitlines()[:2]
    assert header == (
        "generation,member,variable cause,x,'=1+1,late,output seconds,output x,seconds,cause"
    )
    assert start == "0,0,'=1+1,1,1,,8,7,,"
    frame = result.history.to_pandas()
    pandas.testing.assert_frame_equal(frame, saltus.load_history("run").to_pandas())
    assert frame["=1+1"].tolist() == (frame["x"] ** 2).tolist() and frame["feasible"].all()
    assert set(frame["variable cause"]) == {"=1+1", "a,b", "<b>"}
    assert (frame["late"] == 1).tolist() == (frame["x"].abs() < 0.5).tolist()


def test_a_resume_drops_the_rows_after_its_checkpoint_and_keeps_a_file_it_cannot_read(caplog):
    def run(out, evaluations):
        config = f"stop {{ evaluations: {evaluations} }}"
        return saltus.minimize(lambda x: x @ x, [1, 2], config, out=out, resume=True)

    run("whole", 200)
    whole = Path("whole/evaluations.csv").read_text()
    run("killed", 100)
    Path("killed/evaluations.csv").write_text(whole[:-30])
    assert len(saltus.load_history("killed")) == whole.count("\n") - 2
    run("killed", 200)
    assert Path("killed/evaluations.csv").read_text() == whole

    Path("killed/evaluations.csv").write_text("my,own\n1,2\n")
    assert len(run("killed", 260).history) == 60
    assert Path("killed/evaluations.csv.before-33").read_text() == "my,own\n1,2\n"


def test_it_stays_whole_when_a_resume_turns_the_journal_on_or_off():
    for step, journal in enumerate([False, True, False, True], 1):
        config = {"journal": journal, "stop": {"evaluations": 40 * step}}
        result = saltus.minimize(
            lambda x: {"fitness": x @ x, "Seconds": 1}, [1, 2], config, out="run", resume=True
        )
        assert len(saltus.load_history("run")) == len(result.history) == result.evaluations


def test_the_config_can_turn_it_on_or_off():
    assert saltus.minimize(sum, [1], BUDGET + "history: false").history is None
    assert len(saltus.minimize(sum, [1], "history: true stop { generations: 3 }").history) == 13


def test_a_result_that_was_pickled_without_outputs_opens():
    result = saltus.minimize(sum, [1], "stop { generations: 1 }")
    for name in ("outputs", "feasible", "violated", "history", "_maximizes"):
        del vars(result)[name]
    assert "outputs={}, feasible=True" in repr(pickle.loads(pickle.dumps(result)))


def test_a_folder_without_a_checkpoint_can_be_read():
    result = saltus.minimize(lambda p: p["w"].sum(), {"w": [1.0, 2], "b": 3.0}, BUDGET, out="run")
    for path in Path("run").rglob("*.ckpt"):
        path.unlink()
    assert saltus.load_history("run").points["w"].tolist() == result.history.points["w"].tolist()
