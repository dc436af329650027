"""A program that fails now and then."""

import json
import re
from pathlib import Path

from conftest import run, saltus
from test_command import X, config, evaluations, script

# It fails for 7% of the seeds, and for those in the file `bad`.
FLAKY = """echo $2 >> "$3/seeds"
[ $(($2 % 100)) -lt 7 ] || grep -qsx $2 "$3/bad" && { echo "no licence for $4" >&2; exit 3; }
echo $1"""
ARGV = ["./flaky", "{x}", "{seed}", "{config_dir}", "it's $(me) *"]
TRAIN = ["train", "c.txtpb", "--out", "run", "--resume", "--json"]


def prepare(top, more=""):
    script("flaky", FLAKY)
    config(ARGV, more, f"{X} population: 10 threads: 1 {top}")


def seeds():
    return [int(word) for word in Path("seeds").read_text().split()]


def test_retries_leave_no_failure_and_every_attempt_is_listed():
    prepare("retries: 3 stop { generations: 10 }")
    done = saltus(*TRAIN)
    result = json.loads(done.stdout)
    failed = [seed for seed in seeds() if seed % 100 < 7]
    assert (result["evaluations"], result["failures"]) == (101, 0)
    assert "one try of evaluation" in done.stderr
    assert len(set(seeds())) == 101 + len(failed) > 101
    assert sum(row["cause"] != "" for row in evaluations()) == len(failed)


def test_a_failure_can_be_replayed_from_its_folder():
    prepare("stop { generations: 10 }", "copy: 'flaky'")
    saltus(*TRAIN)
    failed = {seed for seed in seeds() if seed % 100 < 7}
    Path("run").rename("moved")
    Path("seeds").unlink()
    scripts = list(Path("moved/failed").glob("*/saltus-replay.sh"))
    for replay in scripts:
        assert run(replay, status=3).stderr == "no licence for it's $(me) *\n"
    assert set(seeds()) == failed != set()
    assert {int(re.search(r"seed was (\d+)", path.read_text())[1]) for path in scripts} == failed


def test_eval_averages_the_episodes_that_worked():
    prepare("stop { generations: 1 }")
    best = json.loads(saltus(*TRAIN).stdout)["best"]["x"]
    Path("seeds").unlink()
    done = saltus("eval", "run", "--weights", "best", "--episodes", 30, "--json")
    failed = [seed for seed in seeds() if seed % 100 < 7]
    score = json.loads(done.stdout)
    assert (score["episodes"], score["failures"]) == (30, len(failed)) != (30, 0)
    assert abs(score["mean"] - best) < 1e-12
    assert all(f"with the seed {seed}: exit status 3" in done.stderr for seed in failed)

    script("flaky", "exit 1")
    assert "the command failed: exit status 1" in saltus("eval", "run", status=1).stderr


def make_the_start_fail():
    prepare("stop { generations: 1 }")
    saltus("train", "c.txtpb", "--out", "trial")
    Path("bad").write_text(f"{seeds()[0]}\n")


def test_a_resume_tries_a_failed_start_with_another_seed():
    make_the_start_fail()
    assert "set retries" in saltus(*TRAIN, status=1).stderr
    assert json.loads(saltus(*TRAIN).stdout)["generations"] == 1


def test_retries_cover_the_start():
    make_the_start_fail()
    saltus(*TRAIN, "--set", "retries=2")
    assert evaluations()[0]["fitness"] == "2"
