"""No child of a command outlives it, and a killed run loses only what was in flight."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import MPIRUN, PROGRAM, outputs, run, saltus

X = 'variable { name: "x" lower: -1 upper: 3 start: 2 } threads: 2 population: 4 '
TRAIN = ["train", "c.txtpb", "--out", "run", "--resume", "--json"]
# A shell, a child, and a child that has left their process group and lost its parent.
FAMILY = """[ $1 = 2 ] && exec echo 1
    trap "" TERM INT; sleep 999 & child=$!
    escaped=$(setsid sh -c 'sleep 999 >/dev/null 2>&1 & echo $!')
    echo $$ $child $escaped >> $2/ids; """


def config(text, more="", generations=1):
    argv = json.dumps(["sh", "-c", text, "sh", "{x}", "{config_dir}"])
    stop = f"stop {{ generations: {generations} }}"
    Path("c.txtpb").write_text(f"{X} {stop} task {{ command {{ argv: {argv} {more} }} }}")


def words(name):
    return Path(name).read_text().split() if Path(name).exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def survivors():
    return [process for process in words("ids") if Path("/proc", process).exists()]


def start():
    return subprocess.Popen([PROGRAM, *TRAIN], stdout=subprocess.DEVNULL, start_new_session=True)


def test_a_timeout_kills_the_whole_family():
    config(FAMILY + "echo last words; wait", "timeout_seconds: 1.5")
    assert json.loads(saltus(*TRAIN).stdout)["failures"] == 4
    assert Path("run/evaluations.csv").read_text().count("timed out after 1.5 s") == 4
    assert len(words("ids")) == 12 and survivors() == []
    assert next(Path("run/failed").glob("*/saltus-stdout.txt")).read_text() == "last words\n"


def test_what_a_finished_command_leaves_running_is_killed():
    config(FAMILY + "echo 1")
    assert json.loads(saltus(*TRAIN).stdout)["failures"] == 0
    assert len(words("ids")) == 12 and survivors() == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_no_child_outlives_the_program(how, send):
    config(FAMILY + "wait")
    process = start()
    wait_until(lambda: len(words("ids")) == 6)
    send(process.pid, how)
    assert process.wait() == (-how if how == signal.SIGKILL else 128 + how)
    if how == signal.SIGKILL:
        wait_until(lambda: not survivors())
    assert survivors() == []
    # Only the start ended.
    assert len(Path("run/evaluations.csv").read_text().splitlines()) == 2


def test_a_command_inherits_no_file_input_or_ignored_signal():
    config(
        "cat; ls /proc/$$/fd > $2/files; echo $1;"
        "grep -E 'SigIgn|SigBlk' /proc/self/status > $2/signals"
    )
    with Path("other").open("w") as other:
        saltus(*TRAIN, "--set", "threads=1", pass_fds=[os.dup2(other.fileno(), 77)], input="x")
    os.close(77)
    assert set(words("files")) <= {"0", "1", "2", "10"}  # The shell's own copy of its output.
    assert [int(mask, 16) for mask in words("signals")[1::2]] == [0, 0]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_repeats_only_what_was_in_flight(how):
    # While the file `hold` exists, the calls after the seventh hang.
    config(
        """exec 3>> $2/calls; flock 3; echo $1 >&3; count=$(wc -l < $2/calls); flock -u 3
        [ -e $2/hold -a $count -gt 7 ] && sleep 999; echo $1""",
        generations=4,
    )
    whole = json.loads(saltus("train", "c.txtpb", "--out", "whole", "--json").stdout)
    points = sorted(words("calls"))
    Path("calls").unlink()
    Path("hold").touch()
    process = start()
    wait_until(lambda: len(words("calls")) == 9)
    process.send_signal(how)
    process.wait()
    Path("hold").unlink()
    parted = json.loads(saltus(*TRAIN).stdout)
    calls = words("calls")
    assert sorted(calls[:7] + calls[9:]) == points
    assert outputs("run") == outputs("whole") and parted["best"] == whole["best"]
    assert Path("run/variables.csv").read_text() == Path("whole/variables.csv").read_text()
    assert len(Path("run/evaluations.csv").read_text().splitlines()) == 1 + len(points)
    assert not Path("run/saltus-scratch").exists()


def test_a_command_that_ends_while_the_program_is_suspended_is_not_late():
    config(
        "echo $PPID >> $2/ids; until [ -e $2/go ]; do sleep 0.01; done; echo 1",
        "timeout_seconds: 3",
    )
    process = start()
    wait_until(lambda: words("ids"))
    process.send_signal(signal.SIGSTOP)
    Path("go").touch()
    wait_until(lambda: ") Z" in Path("/proc", words("ids")[0], "stat").read_text())
    time.sleep(3.1)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 0


def test_a_gigabyte_of_log_takes_no_memory():
    config("[ $1 = 2 ] && yes 'a line of the log' | head -c 1000000000; echo; echo -5")
    limited = "import os, resource, sys; resource.setrlimit(resource.RLIMIT_AS, (4 << 27,) * 2)"
    done = run(
        sys.executable, "-c", limited + "; os.execv(sys.argv[1], sys.argv[1:])", PROGRAM, *TRAIN
    )
    assert Path("run/evaluations.csv").read_text().splitlines()[1].startswith("0,0,2,-5,")
    assert json.loads(done.stdout)["failures"] == 0


def test_ranks_share_the_evaluations_and_the_journal():
    config("echo $1 >> $2/calls; echo $1", generations=3)
    saltus("train", "c.txtpb", "--out", "plain")
    Path("calls").unlink()
    run(*MPIRUN, "-n", 2, PROGRAM, *TRAIN, "--mpi")
    assert outputs("run") == outputs("plain")
    assert (
        len(words("calls")) == len(Path("run/evaluations.csv").read_text().splitlines()) - 1 == 13
    )


def test_an_interrupted_eval_leaves_no_process_and_no_folder():
    config("[ -e $2/hold ] || exec echo $1; echo $$ > $2/ids; exec sleep 999")
    saltus(*TRAIN)
    Path("hold").touch()
    Path("temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(Path("temporary").resolve())}
    process = subprocess.Popen([PROGRAM, "eval", "run"], env=environment)
    wait_until(lambda: words("ids"))
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert survivors() == [] and os.listdir("temporary") == []


def test_a_run_whose_folder_is_renamed_saves_there_and_records_no_false_failure():
    text = "echo >> $2/calls; [ $(wc -l < $2/calls) = 7 ] && mv $2/run $2/moved; echo $1 > result"
    config(text, "result_file: 'result'", generations=3)
    one = ["--set", "threads=1"]
    assert "has moved to" in saltus(*TRAIN, *one, status=1).stderr
    assert not Path("run").exists() and not Path("moved/saltus-scratch").exists()
    saltus("train", "c.txtpb", "--out", "moved", "--resume", *one)
    saltus(*TRAIN, *one)
    assert outputs("moved") == outputs("run")


@pytest.mark.parametrize(
    "setting", ["OMP_DYNAMIC=true", "OMP_PROC_BIND=true", "OMP_THREAD_LIMIT=1"]
)
def test_commands_run_side_by_side_on_all_cores_whatever_openmp_is_told(setting):
    # Each waits until all four have begun.
    config(
        """[ $1 = 2 ] && exec echo 1
        grep Cpus_allowed_list /proc/self/status | cut -f 2 >> $2/cores
        until [ $(wc -l < $2/cores) = 4 ]; do sleep 0.01; done; echo 0""",
        "timeout_seconds: 60",
    )
    done = saltus(*TRAIN, "--set", "threads=4", env=dict([setting.split("=")]))
    assert json.loads(done.stdout)["failures"] == 0
    own = Path("/proc/self/status").read_text().split("Cpus_allowed_list:")[1].split()[0]
    assert words("cores") == [own] * 4
