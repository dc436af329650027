"""The program under caps on memory and processor time."""

import os
import resource
from pathlib import Path

import pytest
from conftest import MPICH, saltus, sets, train


def capped(mebibytes, seconds):
    def apply():
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return apply


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("population: 2000000000 task { function {} }", "at most 16777216"),
        ("population: 16000000 task { function {} }", "of memory"),
        ("task { function { name: 'ellipsoid' dimension: 1e9 } }", "GiB of memory"),
        ("task { function { dimension: 1e18 } }", "at most 17179869184"),
        ("task { control { environment: 'pendulum' network { hidden: [9e4, 9e4] } } }", "memory"),
        ("task { control { environment: 'pendulum' network { hidden: [1e6, 1e6] } } }", "at most"),
        ("optimizer {" + "parameter { name: 'x' }" * 40000 + "}", "at most 4096 entries"),
        ("cma_es { covariance: FULL } task { function { dimension: 2e5 } }", "GiB of memory"),
        ("cma_es { restarts: IPOP max_restarts: 30 } task { function {} }", "max_restarts"),
        ("journal: true task { function { dimension: 10001 } }", "at most 10000"),
        ("".join(f"variable {{ name: '{i}' }}" for i in range(10001)), "at most 10000 entries"),
        ("task { control { episodes: 1e7 } }", "at most 1000000"),
    ],
    ids=range(12),
)
def test_what_is_too_large_is_refused_before_it_is_allocated(text, cause):
    Path("c.txtpb").write_text(text)
    assert cause in saltus("train", "c.txtpb", status=2, preexec_fn=capped(512, 5)).stderr
    assert os.listdir() == ["c.txtpb"]


def test_the_most_variables_and_the_longest_template_run_within_a_cap():
    variables = "".join(f"variable {{ name: 'v{i}' lower: 0 upper: 1 }}" for i in range(10000))
    Path("t").write_text("".join(f"{{v{i}}} {i:0100}\n" for i in range(10000)) * 10)
    task = "task { command { argv: ['echo', '{v9999}'] template: 't' } }"
    Path("c.txtpb").write_text(
        variables + task + "threads: 1 population: 4 stop { generations: 2 }"
    )
    saltus("train", "c.txtpb", "--out", "run", preexec_fn=capped(512, 10))
    saltus("report", "run", "--out", "page.html", preexec_fn=capped(512, 10))
    os.truncate("t", (64 << 20) + 1)
    assert "64 MiB" in saltus("check", "c.txtpb", status=2, preexec_fn=capped(512, 5)).stderr


def test_an_endless_config_is_refused():
    assert "at most" in saltus("check", "/dev/zero", status=2, preexec_fn=capped(512, 5)).stderr


def test_no_population_is_stored():
    # The candidates alone would take 2 GB.
    changes = ["population=2048", "task.function.dimension=250000", "stop.generations=1"]
    result = train("sphere", "run", "threads=1", *changes, preexec_fn=capped(100, 120))
    assert result["evaluations"] == 2048


def test_a_million_rows_load_within_three_times_the_memory_of_their_numbers():
    rows = "".join(",".join(f"{i * j % 97 / 8}" for j in range(1, 21)) + "\n" for i in range(1000))
    Path("t.csv").write_text(",".join(f"c{j}" for j in range(20)) + "\n" + rows * 1000)
    Path("c.txtpb").write_text("threads: 1 task { dataset { path: 't.csv' metric: MSE } }")
    arguments = ["train", "c.txtpb", *sets("stop.generations=1")]
    # As floats they take 76 MiB. The cap is on the whole address space, libraries included.
    larger_libraries = 50 if MPICH else 20 if "SALTUS_CONDA" in os.environ else 0
    saltus(*arguments, preexec_fn=capped(228 + larger_libraries, 120))
    assert "the table" in saltus(*arguments, status=2, preexec_fn=capped(90, 5)).stderr


def test_a_table_with_no_end_to_its_first_row_is_refused():
    Path("t.csv").write_text("a," * 20_000_000)
    Path("c.txtpb").write_text("task { dataset { path: 't.csv' } }")
    assert "no header" in saltus("check", "c.txtpb", status=2, preexec_fn=capped(512, 5)).stderr


def test_a_covariance_that_fits_once_resumes():
    Path("c.txtpb").write_text("threads: 1 cma_es {} task { function { dimension: 2500 } }")
    for generations in (1, 2):
        longer = sets(f"stop.generations={generations}")
        saltus("train", "c.txtpb", "--out", "run", "--resume", *longer, preexec_fn=capped(195, 60))


def test_an_entry_for_each_tensor_takes_linear_memory():
    variables = "".join(f"variable {{ name: 'v{i}' }}" for i in range(2000))
    entries = "".join(f"parameter {{ name: 'v{i}' learning_rate: 0.1 }}" for i in range(2000))
    Path("c.txtpb").write_text(
        f"""{variables} optimizer {{ {entries} }} threads: 1 stop {{ generations: 0 }}
        task {{ command {{ argv: 'true' }} }}"""
    )
    assert "adam {" in saltus("check", "c.txtpb", preexec_fn=capped(512, 60)).stdout
