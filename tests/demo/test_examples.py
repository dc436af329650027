import pytest
from conftest import BUILD, run


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("function", "best point: 3.00 -1.00"),
        ("ask_tell", "y = 2.00 x + 1.00"),
        ("own_rule", "Lion ends at 3.0"),
        ("corridor", "test return -10; with the exit ahead it takes action 1"),
    ],
)
def test_an_example_finds_its_known_answer_and_logs_nothing(name, output):
    done = run(BUILD / "bin" / f"demo_{name}")
    assert (done.stdout.strip(), done.stderr) == (output, "")
