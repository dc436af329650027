"""Fronts and archives in the program, with the shipped demos."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from conftest import CONFIGS, outputs, saltus, sets, train


def rows_of(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def evaluated(*arguments):
    return json.loads(saltus("eval", "run", "--json", *arguments).stdout)


def test_the_filter_trades_its_error_against_its_cost():
    result = train("filter_cost", "run", "stop.evaluations=300")
    rows = rows_of("run/front.csv")
    assert result["strategy"] == "pareto" and result["front"]["size"] == len(rows) > 5
    assert float(rows[0]["error"]) < 0.05 and float(rows[-1]["cost"]) < 0.75 * float(
        rows[0]["cost"]
    )
    for row in (rows[0], rows[-1]):
        again = evaluated("--member", row["member"])["outputs"]
        assert again == {name: float(row[name]) for name in ("error", "cost")}

    # The journal repeats the run without the simulator's help.
    before = outputs("run")
    for checkpoint in Path("run").glob("*.ckpt"):
        checkpoint.unlink()
    Path("run/weights.safetensors").unlink()
    journal = Path("run/journal.txt").read_bytes()
    changes = sets("stop.evaluations=300")
    done = saltus("train", CONFIGS / "filter_cost.txtpb", "--out", "run", "--resume", *changes)
    assert outputs("run") == before and Path("run/journal.txt").read_bytes() == journal
    assert f"front         {len(rows)} members" in done.stdout and "hypervolume" in done.stderr


@pytest.mark.parametrize("noise", [0, 0.1])
def test_each_stored_gait_scores_its_return_and_its_descriptors_again(noise):
    changes = [f"task.mujoco.{one}" for one in (f"reset_noise={noise}", "max_steps=30")]
    changes += [f"task.mujoco.shared_seeds={noise == 0}", "population=20", "stop.generations=4"]
    result = train("gaits", "run", *changes)
    rows = rows_of("run/archive.csv")
    assert result["archive"]["size"] == len(rows) == round(400 * result["archive"]["coverage"]) > 9
    for row in rows[:: len(rows) // 4]:
        recorded = {name: float(row[name]) for name in ("return", "contact.bfoot", "contact.ffoot")}
        assert recorded.items() <= evaluated("--member", row["member"])["outputs"].items()
        fresh = evaluated("--member", row["member"], "--episodes", 1)["outputs"]
        assert (recorded.items() <= fresh.items()) == (noise == 0)

    best = max(rows, key=lambda row: float(row["return"]))["member"]
    for name, choice in (("best", ["--weights", "best"]), (best, ["--member", best])):
        saltus("export", "run", "--format", "c", "--out", f"{name}.h", *choice)
    assert Path("best.h").read_text() == Path(f"{best}.h").read_text()


def test_a_command_repeats_a_members_own_seeds():
    Path("c.txtpb").write_text("""objective { name: 'a' } objective { name: 'b' } repeats: 2
        variable { name: 'x' lower: 0 upper: 1 } stop { generations: 2 }
        task { command { argv: ['echo', 'a={x} b={seed}'] } }""")
    saltus("train", "c.txtpb", "--out", "run")
    row = rows_of("run/front.csv")[0]
    assert evaluated("--member", 0)["outputs"]["b"] == float(row["b"])
    assert evaluated("--member", 0, "--seed", 0)["outputs"]["b"] != float(row["b"])


def test_a_wrong_member_or_output_is_refused_by_name():
    train("gaits", "run", "population=4", "stop.generations=1", "task.mujoco.max_steps=2")
    for arguments, words in [
        (["--member", 400], "it has no member 400"),
        (["--member", "first"], "--member"),
        (["--member", 0, "--weights", "best"], "excludes"),
    ]:
        assert words in saltus("eval", "run", *arguments, status=2).stderr
    train("sphere", "plain", "stop.generations=1")
    assert "has no members" in saltus("eval", "plain", "--member", 0, status=2).stderr
    wrong = saltus("check", CONFIGS / "gaits.txtpb", *sets("descriptor[0].name=foot"), status=2)
    assert 'no output "foot"' in wrong.stderr and "bfoot" in wrong.stderr

    shutil.copytree("run", "copy", ignore=shutil.ignore_patterns("*.ckpt"))
    saltus("eval", "copy", "--member", 0)
    saltus("report", "copy", "--out", "page.html")
    assert "has no checkpoint" in Path("page.html").read_text()
