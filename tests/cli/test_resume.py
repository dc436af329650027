import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import CONFIGS, PROGRAM, outputs, saltus, sets, train
from safetensors.numpy import load_file, save_file

SMALL = ["population=8", "task.control.episodes=1"]


def command(out, *assignments):
    changes = sets(*SMALL, *assignments)
    return ["train", CONFIGS / "pendulum.txtpb", "--out", out, "--resume", "--json", *changes]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run_and_a_second_process_is_refused(number):
    endless = command("run", "stop.generations=1e12")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([PROGRAM, *endless], **pipes) as process:
        try:
            assert process.stderr.readline().startswith("gen 1 ")
            assert "in use by another run" in saltus(*endless, status=2).stderr
        finally:
            process.send_signal(number)
        output, errors = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert "--resume" in errors
    result = json.loads(output)
    assert result["stop_reason"] == "interrupted"

    until = f"stop.generations={result['generations'] + 3}"
    resumed = saltus(*command("run", until))
    assert f"resuming after generation {result['generations']}," in resumed.stderr
    saltus(*command("whole", until))
    assert outputs("run") == outputs("whole")


def test_a_disk_that_fills_up_is_reported_and_the_run_goes_on_later():
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    saltus(*command("run", "stop.generations=5"))
    full = saltus(*command("run", "stop.generations=9"), status=1, preexec_fn=fill_the_disk)
    assert "cannot write run/generation-000000009.ckpt" in full.stderr
    assert "after generation 5," in saltus(*command("run", "stop.generations=9")).stderr
    saltus(*command("whole", "stop.generations=9"))
    assert outputs("run") == outputs("whole")


def test_a_difference_is_refused_by_name_and_resume_needs_a_folder():
    saltus(*command("run", "stop.generations=1"))
    wider = saltus(*command("run", "task.control.network.hidden=[16, 17]"), status=2)
    assert "task.control.network.hidden[1]: is 17 now, but 16 in" in wider.stderr
    assert "--out" in saltus("train", CONFIGS / "pendulum.txtpb", "--resume", status=2).stderr


def test_a_new_run_starts_from_another_runs_weights_and_resumes_without_them():
    train("pendulum", "first", "stop.generations=2")
    Path("configs").mkdir()
    text = (CONFIGS / "pendulum.txtpb").read_text() + 'start_weights: "../first"'
    Path("configs/next.txtpb").write_text(text)
    second = ["train", "configs/next.txtpb", "--out", "second", "--resume"]
    saltus(*second, *sets("stop.generations=0", "seed=9"))
    assert outputs("second")[0] == outputs("first")[0]
    os.remove("first/weights.safetensors")
    saltus(*second, *sets("stop.generations=1", "seed=9"))


@pytest.mark.parametrize("dtype", ["F16", "BF16", "F32", "F64"])
def test_a_new_run_starts_from_another_tools_file(dtype):
    x = np.array([0.5, -3, 2.0**-20, 0, 1.25], np.float32)
    stored = {
        "F16": x.astype(np.float16),
        "BF16": (x.view(np.uint32) >> 16).astype(np.uint16),
        "F32": x,
        "F64": x.astype(np.float64),
    }[dtype]
    save_file({"other": np.arange(3), "x": stored}, "w.safetensors")
    # NumPy has no bfloat16, so its bits were saved as integers.
    data = Path("w.safetensors").read_bytes().replace(b'"U16"', b'"BF16"')
    length = int.from_bytes(data[:8], "little") + (dtype == "BF16")
    Path("w.safetensors").write_bytes(length.to_bytes(8, "little") + data[8:])

    start = ["start_weights=w.safetensors", "stop.generations=0"]
    train("sphere", "run", *start, "task.function.dimension=5")
    np.testing.assert_array_equal(load_file("run/weights.safetensors")["x"], x)
    wrong = saltus("train", CONFIGS / "sphere.txtpb", "--out", "bad", *sets(*start), status=2)
    assert "has shape [5], but [1000] is needed" in wrong.stderr
    assert not Path("bad").exists()


def test_a_resume_says_that_the_learning_rate_has_changed():
    saltus(*command("run", "stop.generations=1", "optimizer.learning_rate=0.5"))
    later = saltus(*command("run", "stop.generations=2", "optimizer.learning_rate=0.25"))
    assert "the learning rate was 0.5, and is 0.25" in later.stderr
    again = saltus(*command("run", "stop.generations=3", "optimizer.learning_rate=0.25"))
    assert "learning rate" not in again.stderr


@pytest.mark.parametrize(
    ("resave", "status"),
    [
        (lambda text: "\ufeff" + text.replace("\n", "\r\n"), 0),
        (lambda text: text.replace(",", ";").replace(".", ","), 2),
        (lambda text: text.replace("\n", "\r"), 2),
        (lambda text: text.replace("\n1,", '\n"1",'), 2),
        (lambda text: "Pendulum\n" + text, 2),
    ],
    ids=["bom_crlf", "semicolons", "cr", "quotes", "title"],
)
def test_rows_are_added_only_to_metrics_that_they_match(resave, status):
    saltus(*command("run", "stop.generations=3"))
    metrics = Path("run/metrics.csv")
    resaved = resave(metrics.read_text()).encode()
    metrics.write_bytes(resaved)
    done = saltus(*command("run", "stop.generations=5"), status=status)
    if status == 0:
        assert [line[0] for line in metrics.read_text().splitlines()[1:]] == list("12345")
        return
    assert "metrics.csv has been saved in another form" in done.stderr
    assert metrics.read_bytes() == resaved
    metrics.unlink()
    done = saltus(*command("run", "stop.generations=5"))
    assert "lost its rows for generations 1 to 2" in done.stderr
