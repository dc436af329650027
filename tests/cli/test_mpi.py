import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import (
    BUILD,
    COLLECTORS,
    CONFIGS,
    MODES,
    MPICH,
    MPIRUN,
    NETWORK_STRATEGIES,
    PROGRAM,
    outputs,
    run,
    saltus,
    sets,
)

FUNCTION = "stop { generations: 6 } task { function { name: 'rastrigin' dimension: 333 } }"
ROLLOUTS = """population: 38 stop { generations: 12 }
    task { control { environment: 'cartpole' episodes: 3
        network { hidden: 7 normalize: true } } }"""
TABLE = f"""stop {{ generations: 12 }}
    task {{ dataset {{ path: '{CONFIGS}/clinics.csv' ignore: 'clinic' batch_size: 99 }} }}"""
ROBOT = f"""population: 38 stop {{ generations: 6 }} task {{ mujoco {{ max_steps: 5
    model: '{CONFIGS}/models/swimmer.xml' network {{ normalize: true }} }} }}"""
PENDULUM = "population: 32 task { control { environment: 'pendulum' network { hidden: 8 } } }"
CLINICS = (CONFIGS / "clinics.txtpb").read_text().replace('"clinics.csv', f'"{CONFIGS}/clinics.csv')
SUPPLY = (CONFIGS / "supply.txtpb").read_text().replace("evaluations: 1000", "evaluations: 60")
SUPPLY = SUPPLY.replace('template: "', f'template: "{CONFIGS}/')


def command(out, *changes, config="c.txtpb"):
    return [PROGRAM, "train", config, "--out", out, "--resume", "--json", *sets(*changes)]


def on_ranks(count, words, **options):
    return run(*MPIRUN, "-n", count, *words, "--mpi", **options)


def apart(first, second, **options):
    """Two ranks with different command lines."""
    return run(*MPIRUN, "-n", 1, *first, "--mpi", ":", "-n", 1, *second, "--mpi", **options)


@pytest.mark.parametrize(
    "config",
    [
        *(strategy + ROLLOUTS for strategy in NETWORK_STRATEGIES),
        *(
            mode + "task { function { name: 'rastrigin' } } stop { evaluations: 600 }"
            for mode in MODES
        ),
        *(collector + ROBOT for collector in COLLECTORS),
        FUNCTION,
        SUPPLY,
        TABLE,
        CLINICS,
        CLINICS.replace("stop { generations: 100 }", "stop { generations: 5 } open_es {}"),
        TABLE + "federation { aggregation: GRADIENT }",
    ],
    ids=lambda config: re.sub(r"\W+", "_", config)[:30],
)
def test_one_two_and_three_ranks_give_the_files_of_a_plain_run(config):
    Path("c.txtpb").write_text(config)
    plain = json.loads(run(*command("plain")).stdout)
    for count in (1, 2, 3):
        # Only rank 0 prints, or this would not be one object.
        shared = json.loads(on_ranks(count, command(count)).stdout)
        assert outputs(str(count)) == outputs("plain")
        assert Path(f"{count}/config.txtpb").read_text() == Path("plain/config.txtpb").read_text()
        incidental = dict.fromkeys(["seconds", "busy", "folder"])
        assert shared | incidental == plain | incidental


@pytest.mark.parametrize(
    ("config", "victim", "how"),
    [
        (PENDULUM, 0, signal.SIGKILL),
        (PENDULUM, 2, signal.SIGKILL),
        (PENDULUM, 1, signal.SIGTERM),
        (CLINICS, 0, signal.SIGKILL),
        (CLINICS, 1, signal.SIGKILL),
    ],
    ids=range(5),
)
def test_a_job_that_loses_a_rank_ends_and_resumes_on_another_number(config, victim, how):
    Path("c.txtpb").write_text(config)
    endless = command("lost", "stop.generations=1e12", "checkpoint.every_generations=5")
    noting_pid = ["sh", "-c", 'echo $$ > "pid$OMPI_COMM_WORLD_RANK$PMI_RANK"; exec "$@"', "sh"]
    with subprocess.Popen([*MPIRUN, "-n", "3", *noting_pid, *endless, "--mpi"]) as job:
        while not Path("lost/weights.safetensors").exists() and job.poll() is None:
            time.sleep(0.01)
        os.kill(int(Path(f"pid{victim}").read_text()), how)
        assert job.wait(timeout=120) == (how if MPICH and how == signal.SIGKILL else 128 + how)

    reached = json.loads(run(*command("lost", "stop.generations=0")).stdout)["generations"]
    assert reached >= 5
    longer = f"stop.generations={reached + 7}"
    on_ranks(2, command("lost", longer))
    run(*command("plain", longer))
    assert outputs("lost") == outputs("plain")


def test_an_error_on_one_rank_ends_all_with_its_message():
    Path("c.txtpb").write_text(TABLE)
    Path("other.csv").write_text((CONFIGS / "clinics.csv").read_text() + "A,1,2,3,relapse\n")
    for odd, message in [
        (command("run", config="absent.txtpb"), "saltus: rank 1: cannot open absent.txtpb"),
        (command("run", "seed=5"), "saltus: rank 1: seed: is 5 now, but 0 on rank 0"),
        (command("run", "task.dataset.path=other.csv"), "ranks 0 and 1 differ in their data"),
    ]:
        done = apart(command("run"), odd, status=2)
        assert done.stderr.count(message) == 1
        assert not Path("run").exists()
    assert "/dev/null/run" in on_ranks(3, command("/dev/null/run"), status=2).stderr


def test_ranks_may_differ_in_threads_and_in_where_the_table_is():
    Path("c.txtpb").write_text(TABLE)
    Path("copy.csv").write_text((CONFIGS / "clinics.csv").read_text())
    apart(command("run", "threads=1"), command("unused", "threads=3", "task.dataset.path=copy.csv"))
    run(*command("plain"))
    assert outputs("run") == outputs("plain")
    assert not Path("unused").exists()


def test_the_version_names_mpi():
    assert "MPI" in saltus("--version").stdout


def test_the_example_runs_one_search_on_each_half_of_the_ranks():
    lines = run(*MPIRUN, "-n", 4, BUILD / "bin" / "demo_mpi").stdout.splitlines()
    assert sorted(lines) == ["group 0 found 1.00", "group 1 found 2.00"]


def test_a_simulator_that_uses_mpi_runs_under_it():
    Path("simulator.c").write_text(
        """#include <mpi.h>
        #include <stdio.h>
        int main(int count, char** words) {
          int size;
          MPI_Init(&count, &words);
          MPI_Comm_size(MPI_COMM_WORLD, &size);
          printf("%d\\n", size);
          return MPI_Finalize();
        }"""
    )
    run("mpicc", "simulator.c", "-o", "simulator")
    for processes, argv in [
        (1, ["./simulator"]),
        (2, [*MPIRUN, "-n", "2", "{config_dir}/simulator"]),
    ]:
        Path("c.txtpb").write_text(
            f"""variable {{ name: 'x' }} population: 2 threads: 1 stop {{ generations: 1 }}
            task {{ command {{ argv: {json.dumps(argv)} }} }}"""
        )
        result = json.loads(on_ranks(2, command(processes)).stdout)
        assert (result["best_fitness"], result["failures"]) == (processes, 0)


def test_another_mpis_launcher_is_refused_by_name():
    Path("c.txtpb").write_text(FUNCTION)
    launcher, theirs, ours = {"PMI_SIZE": "2", "PMI_RANK": "0"}, "MPICH", "Open MPI"
    if MPICH:
        launcher, theirs, ours = {"OMPI_COMM_WORLD_SIZE": "2"}, ours, theirs
    refusal = run(*command("run"), "--mpi", env=launcher, status=2).stderr
    assert theirs in refusal and "started 2 processes" in refusal and f"uses {ours}" in refusal
    assert not Path("run").exists()
    assert "without --mpi each makes a whole run" in run(*command("run"), env=launcher).stderr
