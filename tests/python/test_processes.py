"""Signals, forks, threads and imports, each in an interpreter of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import CONFIGS, run

import saltus


def python(code):
    return run(sys.executable, "-c", code).stdout.strip()


def alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    try:
        return stat.read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


# Each finishes one generation, and would then take hours over the next.
STUCK = """
import os, pathlib, time, saltus
def f(x):
    if os.path.exists('first'):
        pathlib.Path(f'pid{os.getpid()}').touch()
        time.sleep(9999)
    return x[0]
mark = lambda report: pathlib.Path('first').touch()
saltus.minimize(f, [1], out='run', callback=mark, workers=%d)
"""
BUILT_IN = """
import os, pathlib, saltus, threading
# This thread runs only if the GIL is released.
def mark():
    while not os.path.exists('run/metrics.csv'): pass
    pathlib.Path(f'pid{os.getpid()}').touch()
threading.Thread(target=mark).start()
config = "population: 1e6 task { control { environment: 'pendulum' episodes: 5000 } }"
saltus.train(config, out='run')
"""


@pytest.mark.parametrize(
    ("code", "how", "saved"),
    [
        (STUCK % 1, signal.SIGINT, 1),
        (STUCK % 2, signal.SIGINT, 1),
        (BUILT_IN, signal.SIGINT, 0),
        (STUCK % 2, signal.SIGKILL, None),
    ],
    ids=["plain", "workers", "built_in", "killed"],
)
def test_ctrl_c_saves_the_run_and_no_worker_outlives_it(code, how, saved):
    def as_in_a_terminal():
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([sys.executable, "-c", code], preexec_fn=as_in_a_terminal) as process:
        while not list(Path().glob("pid*")) and process.poll() is None:
            time.sleep(0.01)
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        assert process.wait(timeout=120) == -how
    while any(alive(path.name[3:]) for path in Path().glob("pid*")):
        time.sleep(0.01)
    if saved is not None:
        assert saltus.Engine.load(f"run/generation-{saved:09}.ckpt").report().generation == saved
        assert Path("run/weights.safetensors").exists()


def test_a_child_forked_after_a_threaded_run_works():
    code = f"""
import os, pathlib, saltus
config = saltus.Config(pathlib.Path('{CONFIGS}/pendulum.txtpb'))
config.set('threads', 2); config.set('stop.generations', 5)
first = saltus.train(config).test_fitness
if os.fork() == 0:
    os._exit(7 if saltus.train(config).test_fitness == first else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))"""
    assert python(code) == "7"


@pytest.mark.parametrize(
    "imports", ["saltus, onnx, google.protobuf", "google.protobuf, onnx, saltus"]
)
def test_other_copies_of_protobuf_do_not_matter(imports):
    code = f"""import {imports}
onnx.checker.check_graph(onnx.helper.make_graph([], 'g', [], []))
print(saltus.minimize(lambda x: x[0], [1], 'stop {{ generations: 2 }}').generations)"""
    assert python(code) == "2"


def test_the_module_is_the_program_too():
    done = run(sys.executable, "-m", "saltus", "train", CONFIGS / "cartpole.txtpb", "--out", "run")
    assert "test fitness  500" in done.stdout
    assert (
        "without MPI" in run(sys.executable, "-m", "saltus", "train", "c", "--mpi", status=2).stderr
    )
    saltus.report("run", "run.html")
    assert "cartpole" in Path("run.html").read_text()


@pytest.mark.parametrize("imports", ["saltus, mujoco", "mujoco, saltus"])
def test_another_version_of_mujoco_does_not_matter(imports):
    code = f"""import {imports}, pathlib
model = mujoco.MjModel.from_xml_path('{CONFIGS}/models/hopper.xml')
config = saltus.Config(pathlib.Path('{CONFIGS}/hopper.txtpb'))
config.set('stop', {{'generations': 1}})
print(saltus.train(config).failures)
mujoco.mj_step(model, mujoco.MjData(model))"""
    assert python(code) == "0"
