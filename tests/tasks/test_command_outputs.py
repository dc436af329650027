"""Named outputs from a command, and the demo that needs them."""

import csv
import json
import subprocess
import time
from pathlib import Path

import pytest
from conftest import CONFIGS, PROGRAM, saltus, sets, train

TOP = """variable { name: "x" lower: 0 upper: 1 } population: 2 stop { generations: 1 }
    objective { name: "error" } constraint { name: "peak" upper: 90 } """


def printing(text, *flags, more="", status=0):
    Path("said.txt").write_bytes(text.encode())
    argv = ["sh", "-c", f"cat $0 {'> out.txt' if more else ''} # {{x}}", "{config_dir}/said.txt"]
    Path("c.txtpb").write_text(TOP + f"task {{ command {{ argv: {json.dumps(argv)} {more} }} }}")
    return saltus("train", "c.txtpb", "--out", "run", *flags, status=status)


@pytest.mark.parametrize(
    "text",
    [
        "error = 2\npeak: 81.5",
        "\ufefferror=2\r\n  peak   =  8.150000e+01 at=  1.0e-03\r\n\r\nbye\r\n",
        "peak = 99\nerror: see the manual\nERROR_COUNT = ?\nerror = 2 V\nPeak2: x\npeak = 81.5;",
        "ERROR : 2.0D+00, Peak=81.5\nmax peak = 5\n# peak = 6",
        "error = 2\npeak = 81.5\n" + "noise\n" * 100_000,
        'peak = 1\n{"error": 2, "peak": 81.5, "log": [1, NaN], "note": "text", "rate": NaN}\n',
        "error=9 peak=9\n[INFO] Final: error=2 s, peak=81.5 K\nWarning: peak: high",
        "error = 2 eV\npeak = 81.5 x\nWarning: error: 3 steps failed\n[WARNING] peak = 99",
        "\x1b[1;32merror\x1b[0m = \x1b[31m2\x1b[m\n\x1b[Kpeak = 81.5\x1b[0m\n\x1b[",
    ],
    ids=range(9),
)
@pytest.mark.parametrize("more", ["", "result_file: 'out.txt'"])
def test_each_way_to_print_them_is_read(text, more):
    result = json.loads(printing(text, "--json", more=more).stdout)
    assert (result["outputs"], result["feasible"]) == ({"error": 2, "peak": 81.5}, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("error = 2\n81.5", 'the output "peak" is missing'),
        ("error = 2\npeak = 80\npeak = *****", 'the output "peak" is not a number: "*****"'),
        ("error = 2\npeak = 81,5", '"peak" is not a number: "81,5"'),
        ("error = 2\npeak = 1 234", '"peak" is not a number: "1 234"'),
        ("error = 2\npeak = 4.7k", '"peak" is not a number: "4.7k"'),
        ("error = 2\npeak = 1.5 e-3 V", '"peak" is not a number: "1.5 e-3"'),
        ("error = 2\npeak = 1.5 x 10^3", '"peak" is not a number: "1.5 x 10^3"'),
        ("error = 2\npeak = 1.5 *10**-3", '"peak" is not a number: "1.5 *10**-3"'),
        ('{\n "error": 2,\n "peak": 3\n}', "JSON is read only if it is all on one line"),
        ("error = nan\npeak = 1", 'the output "error" is nan'),
        ("{'error': 2, 'peak': 3}", "the last line is not valid JSON"),
    ],
)
def test_a_declared_output_that_cannot_be_read_is_the_cause(text, cause):
    assert cause in printing(text, status=1).stderr


def test_the_summary_and_the_files_name_a_constraint_that_no_point_met():
    done = printing("error = 2\npeak = 90.00000001\nwatts = 3")
    assert 'feasible      no: "peak" is 90.00000001 but must be at most 90' in done.stdout
    assert "no point met every constraint" in done.stderr
    stored = json.loads(Path("run/saltus-result.json").read_text())
    assert not stored["feasible"] and stored["outputs"]["watts"] == 3
    assert (
        Path("run/evaluations.csv").read_text().startswith("generation,member,x,error,peak,watts,")
    )
    assert json.loads(saltus("eval", "run", "--json").stdout)["outputs"] == stored["outputs"]


def test_a_built_in_task_has_no_outputs_to_name():
    Path("c.txtpb").write_text("constraint { name: 'g' upper: 0 } task { function {} }")
    assert "needs named outputs" in saltus("check", "c.txtpb", status=2).stderr


def rows(folder):
    with Path(folder, "evaluations.csv").open(newline="") as table:
        return [row | {"seconds": ""} for row in csv.DictReader(table)]


def test_the_supply_demo_meets_its_constraints_and_kills_change_nothing():
    budget = "stop.evaluations=200"
    result = train("supply", "whole", budget, "threads=1")
    outputs = result["outputs"]
    assert result["feasible"] and outputs["peak"] <= 13.2 and outputs["settled"] >= 11.8
    assert ("shunt" in result["best"]) == (result["best"]["damping"] == "parallel")

    arguments = ["train", CONFIGS / "supply.txtpb", "--out", "killed", "--resume"]
    arguments += sets(budget, "checkpoint.every_generations=3")
    journal = Path("killed/journal.txt")
    for lines in (5, 50, 120):
        with subprocess.Popen([PROGRAM, *arguments]) as run:
            while run.poll() is None and not (
                journal.exists() and journal.read_text().count("\n") > lines
            ):
                time.sleep(0.005)
            run.kill()
    saltus(*arguments)
    assert rows("killed") == rows("whole")
    for name in ("saltus-result.json", "weights.safetensors", "best.safetensors"):
        assert Path("killed", name).read_bytes() == Path("whole", name).read_bytes()
