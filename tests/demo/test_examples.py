from pathlib import Path

import pytest
from conftest import BUILD, run


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("function", "best point: 3.00 -1.00"),
        ("ask_tell", "y = 2.00 x + 1.00"),
        ("federate", "y = 2.00 x + 1.00"),
        ("own_rule", "Lion ends at 3.0"),
        ("own_strategy", "best point: 1.0000 1.0000"),
        ("corridor", "test return -10; with the exit ahead it takes action 1"),
    ],
)
def test_an_example_finds_its_known_answer_and_logs_nothing(name, output):
    done = run(BUILD / "bin" / f"demo_{name}")
    assert (done.stdout.strip(), done.stderr) == (output, "")


def test_two_programs_solve_cartpole_through_a_checkpoint_and_a_log():
    update = [BUILD / "bin" / "demo_online_update", "model.ckpt"]
    run(*update)
    for _ in range(30):
        served = run(BUILD / "bin" / "demo_online_serve", "model.ckpt", 128)
        Path("results.log").write_text(served.stdout)
        report = run(*update, "results.log").stdout
    assert report.startswith("generation 30: mean return ")
    assert float(report.split()[-1]) >= 475
