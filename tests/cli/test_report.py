import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import saltus, train


def report(*folders, status=0):
    done = saltus("report", *folders, "--out", "page.html", status=status)
    if status != 0:
        return done.stderr
    data = re.search(r'id="data">(.*?)</script>', Path("page.html").read_text())[1]
    return json.loads(data)["runs"]


@pytest.fixture
def metrics():
    train("pendulum", "run", "stop.generations=25", "population=8")
    return Path("run/metrics.csv")


def test_the_page_holds_the_metrics(metrics):
    rows = [line.split(",") for line in metrics.read_text().splitlines()[1:]]
    (run,) = report("run/")
    assert run["name"] == "run"
    assert run["fields"]["task.control.network.hidden"] == "16, 16"
    assert [row[4] for row in run["training"]] == pytest.approx(
        [float(row[4]) for row in rows], rel=1e-5
    )
    assert [row[0] for row in run["tests"]] == [10, 20, 25]
    assert run["tests"][1][4:] == pytest.approx([float(cell) for cell in rows[19][6:8]], rel=1e-5)


def test_a_run_in_progress_is_read_as_far_as_it_has_come(metrics):
    whole = metrics.read_text()
    last = whole.rindex("\n", 0, -1)
    for cut in (last + 2, last + 20, len(whole) - 2):
        metrics.write_text(whole[:cut])
        assert len(report("run")[0]["training"]) == 24
    for start in ("", whole.splitlines(keepends=True)[0]):
        metrics.write_text(start)
        assert report("run")[0]["training"] == []


def test_metrics_that_a_spreadsheet_saved_again_give_the_same_page(metrics):
    expected = report("run")
    saved = metrics.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n").upper()
    metrics.write_bytes(("\ufeffMy run\r\n\r\n" + saved).encode())
    assert report("run") == expected


def test_a_million_generations_stay_small_and_keep_their_spike(metrics):
    lines = [
        f"{g},{8 * g},0,{g / 100},{g},{g + 1 if g != 777_777 else 9e6},,,0.1,0\n"
        for g in range(1, 1_000_001)
    ]
    metrics.write_text(metrics.read_text().splitlines(keepends=True)[0] + "".join(lines))
    training = report("run")[0]["training"]
    assert Path("page.html").stat().st_size < 400_000
    assert 500 <= len(training) <= 1002
    assert (training[0][0], training[-1][0]) == (1, 1_000_000)
    assert max(row[7] for row in training) == 9e6
    # The mean of the generations after the last stretch's, up to this one's.
    assert training[9][4] == pytest.approx((training[8][0] + 1 + training[9][0]) / 2)


def test_what_is_wrong_is_named(metrics):
    assert "is not a run folder" in report("run", "absent", status=2)
    assert "does not end in .html" in saltus("report", "run", "--out", metrics, status=2).stderr
    shutil.copytree("run", "other/run")
    assert [run["name"] for run in report("run", "other/run")] == ["run", "other/run"]
    metrics.write_text(metrics.read_text().replace("\n3,", "\nthree,"))
    assert 'line 4: generation is "three"' in report("run", status=2)
