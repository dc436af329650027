"""What the command task passes to a program, and what it makes of the answer."""

import csv
import json
import math
from pathlib import Path

import pytest
from conftest import saltus, train

X = 'variable { name: "x" lower: -1 upper: 3 start: 2 } '
ONCE = "population: 4 stop { generations: 1 } "


def config(argv, more="", top=X + ONCE, path="c.txtpb"):
    Path(path).write_text(f"{top}\ntask {{ command {{ argv: {json.dumps(argv)} {more} }} }}")
    return path


def search(*arguments, **options):
    done = saltus("train", config(*arguments), "--out", "run", "--json", **options)
    return json.loads(done.stdout) if done.stdout else done.stderr


def script(path, text):
    Path(path).write_text("#!/bin/sh\n" + text)
    Path(path).chmod(0o755)


def evaluations():
    with Path("run/evaluations.csv").open(newline="") as table:
        return list(csv.DictReader(table))


def test_it_minimises_unless_told_otherwise_and_prints_the_best_by_name():
    parabola = ["awk", 'BEGIN {{ printf "%.17g", ({x} - 1)^2 }}']
    result = search(parabola, "", X + "stop { target: 1e-8 }")
    assert result["best"]["x"] == pytest.approx(1, abs=1e-4)
    rows = evaluations()
    assert len(rows) == result["evaluations"]
    assert all(float(r["fitness"]) == pytest.approx((float(r["x"]) - 1) ** 2) for r in rows)
    scored = json.loads(saltus("eval", "run", "--weights", "best", "--json").stdout)
    assert (scored["episodes"], scored["mean"]) == (1, result["best_fitness"])
    assert not Path("run/saltus-scratch").exists()

    config(["echo", "{x}"], "", X + "goal: MAXIMIZE stop { target: 2.9999 }")
    assert "\n  x           2.9999" in saltus("train", "c.txtpb").stdout


def test_a_program_and_its_files_are_found_beside_the_config():
    Path("déjà vu/data").mkdir(parents=True)
    Path("déjà vu/data/offset").write_text("10")
    Path("déjà vu/in.txt").write_bytes(b"\xef\xbb\xbf{{a}}={n}\r\n\xe9")
    script(
        "déjà vu/simulate",
        f'cp in.txt {Path.cwd()}/seen; echo "$1" >> {Path.cwd()}/log; ls >> "$2/listing"\n'
        "touch litter; echo noise; printf 'title\\r\\n +%s \\r\\n\\r\\n' $(cat data/offset) > out",
    )
    files = "copy: 'data/' template: 'in.txt' result_file: 'out'"
    top = 'variable { name: "n" lower: 1e6 upper: 1e7 integer: true } threads: 2 repeats: 2 ' + ONCE
    path = config(["./simulate", "{slot} {seed}", "{config_dir}"], files, top, "déjà vu/c.txtpb")
    result = json.loads(saltus("train", path, "--out", "run", "--json").stdout)
    assert result["best_fitness"] == 10 and result["best"] == {"n": 5500000}
    assert set(Path("déjà vu/listing").read_text().split()) == {"data", "in.txt"}
    seen = Path("seen").read_bytes()
    assert seen[:7] + seen[-3:] == b"\xef\xbb\xbf{a}=\r\n\xe9" and seen[7:-3].isdigit()
    slots, seeds = zip(*map(str.split, Path("log").read_text().splitlines()), strict=True)
    assert set(slots) <= {"0", "1"} and len(set(seeds)) == 10
    assert all(0 < int(seed) < 2**31 for seed in seeds)
    saltus("train", "run/config.txtpb", "--out", "again")


@pytest.mark.parametrize("program", ["./run.sh", "build/run.sh"])
def test_a_program_that_is_a_template_runs_filled_in(program):
    Path("build").mkdir()
    script("build/run.sh", "echo {x}D0")
    assert search([program], "template: 'build/run.sh'")["failures"] == 0


def test_a_copied_case_runs_in_its_copy_without_its_old_result():
    Path("case").mkdir()
    Path("case/out").write_text("-42")
    Path("case/.#lock").symlink_to("nowhere")
    script("case/all", 'cd "${0%/*}"; ls -ld . | grep -q ^drwx && [ $1 = 2 ] && echo 7 > out; true')
    Path("case").chmod(0o555)
    result = search(["case/all", "{x}"], "copy: 'case/' result_file: 'case/out'")
    assert (result["best_fitness"], result["failures"]) == (7, 4)
    assert Path("case/out").read_text() == "-42"


@pytest.mark.parametrize("noisy", [False, True])
def test_a_point_of_integers_is_paid_for_once_unless_the_program_takes_a_seed(noisy):
    top = 'variable { name: "seconds" lower: 1 upper: 5 integer: true } threads: 2 '
    argv = ["sh", "-c", "echo $0 >> {config_dir}/log; echo $0", "{seconds}", *["{seed}"] * noisy]
    search(argv, "", top + "stop { generations: 4 }")
    saltus("train", "c.txtpb", "--out", "run", "--resume", "--set", "stop.generations=8")
    calls, points = Path("log").read_text().split(), [r["variable seconds"] for r in evaluations()]
    assert len(points) == 33 and sorted(calls) == sorted(points if noisy else set(points))


def test_users_text_stays_text():
    choices = ["=1+1", 'a,"b"', "$(date)", "<b> {x}"]
    top = f'variable {{ name: "=<b>" choice: {json.dumps(choices)} }} population: 200 '
    record = f'printf "%s|$#\\n" "$1" >> {Path.cwd()}/log; echo 1'
    result = search(["sh", "-c", record, "sh", "{=<b>}"], "", top + "stop { generations: 1 }")
    assert set(Path("log").read_text().splitlines()) == {f"{choice}|1" for choice in choices}
    assert {row["'=<b>"] for row in evaluations()} == {"'=1+1", *choices[1:]}
    assert result["best"] == {"=<b>": "=1+1"}
    saltus("report", "run", "--out", "page.html")
    assert "<b>" not in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("otherwise", "cause"),
    [
        ("echo 1; echo broken >&2; exit 3", 'exit status 3, after "broken"'),
        ("kill -SEGV $$", "killed by signal 11"),
        ("true", "the output is empty"),
        ("echo loss: 1", 'not just one number: "loss: 1"'),
        ("echo 1 2", "not just one number"),
        ("echo 0,25", "not just one number"),
        ("echo -inf", "not a finite number"),
        ("rm -r $PWD; exit 1", "exit status 1"),
    ],
)
def test_a_failed_evaluation_has_a_cause_and_the_run_goes_on(otherwise, cause):
    result = search(["sh", "-c", f"[ {{x}} = 2 ] && exec echo 7; {otherwise}"], "keep_failed: 3")
    assert (result["best_fitness"], result["failures"], result["generations"]) == (7, 4, 1)
    assert [cause in row["cause"] for row in evaluations()] == [False, True, True, True, True]
    kept = list(Path("run/failed").iterdir())
    assert len(kept) == 3 and cause in (kept[0] / "saltus-cause.txt").read_text()


def test_a_failed_start_stops_at_once_and_can_be_mended():
    script("simulate", f"echo >> {Path.cwd()}/log; touch made; echo no licence >&2; exit 4")
    Path("t").write_text("wrong")
    message = search(["./simulate", "{x}"], "template: 't'", status=1)
    assert "at the start" in message and "exit status 4" in message and "no licence" in message
    assert Path("log").read_text() == "\n" and list(Path("run/failed").glob("0-0-*/made"))
    script("simulate", "echo 1")
    Path("t").write_text("right")
    config(["./simulate", "--x={x}"], "template: 't'")
    saltus("train", "c.txtpb", "--out", "run", "--resume")
    Path("t").write_text("another problem")
    assert "template" in saltus("train", "c.txtpb", "--out", "run", "--resume", status=2).stderr

    # As after a kill before the first checkpoint.
    for path in [*Path("run").glob("*.ckpt"), *Path("run").glob("*.safetensors")]:
        path.unlink()
    files = {path: path.read_bytes() for path in Path("run").glob("*.*")}
    assert "template" in saltus("train", "c.txtpb", "--out", "run", "--resume", status=2).stderr
    assert files == {path: path.read_bytes() for path in Path("run").glob("*.*")}


def test_a_script_that_was_left_beside_the_config_gets_a_hint():
    Path("simulate.sh").write_text("echo 1")
    assert "list it under copy" in search(["sh", "simulate.sh", "{x}"], status=1)
    assert "list it under copy" in saltus("check", "c.txtpb").stderr
    assert "resume it" in saltus("eval", "run", status=2).stderr


def test_a_link_that_would_be_copied_without_end_is_named():
    Path("case").mkdir()
    Path("case/up").symlink_to("..")
    assert "case/up: it is a link" in search(["echo", "{x}"], "copy: 'case'", status=2)


@pytest.mark.parametrize(
    ("argv", "more", "words"),
    [
        (["echo", "{y}"], "", 'argv[1] = "{y}": "y" is an unknown name; there are {x}, {seed}'),
        (["echo", "{x"], "", "not closed"),
        (["echo"], "template: 't'", 't:2: "gain" is an unknown name'),
        (["echo"], "template: 'wide'", "UTF-16"),
        (["echo"], "copy: 'absent'", "no such file"),
        (["echo"], "copy: ['t', './t']", "same last name"),
        (["echo"], "copy: '.'", "where the command runs"),
        (["echo"], "result_file: '../out'", "inside the scratch folder"),
        (["./absent"], "", "no such program"),
        (["echo {x}"], "", "no shell"),
        (["./t"], "", "chmod +x"),
        ([], "", "needs argv"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(argv, more, words):
    Path("t").write_text("{x}\n{gain}")
    Path("wide").write_text("{x}", "utf-16")
    assert words in search(argv, more, status=2)
    assert not Path("run").exists()


def test_a_script_that_cannot_start_says_why():
    Path("s").write_bytes(b"#!/bin/sh\r\necho 1\r\n")
    Path("s").chmod(0o755)
    assert "no CR" in search(["./s", "{x}"], status=1)


def test_the_filter_demo_gives_a_butterworth_filter_by_the_textbook_formulas():
    result = train("filter", "run")
    assert result["stop_reason"] == "target"
    best = result["best"]
    c1, c2 = (float(best[name].removesuffix("n")) * 1e-9 for name in ("c1", "c2"))
    root = math.sqrt(best["r1"] * best["r2"] * c1 * c2)
    assert 1 / (2 * math.pi * root) == pytest.approx(1000, rel=0.002)
    assert root / (c2 * (best["r1"] + best["r2"])) == pytest.approx(math.sqrt(0.5), rel=0.005)
