import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SALTUS_BUILD_DIR", ROOT / "build")).resolve()
CONFIGS = ROOT / "demo" / "configs"
# A build for another processor names a script that runs its program in an emulator.
PROGRAM = Path(os.environ.get("SALTUS_PROGRAM", BUILD / "bin" / "saltus"))
SCHEMA = (ROOT / "proto/saltus/config.proto").read_text()
ALL_NAMES = re.findall(r"Config (\w+) = ", SCHEMA.split("oneof strategy {")[1].split("\n}")[0])
# Those that need no more than a single output, and no code.
STRATEGY_NAMES = [one for one in ALL_NAMES if one not in ("pareto", "cma_mae", "custom_strategy")]
# For the outputs "return" and "speed".
COLLECTORS = [
    "pareto {} objective { name: 'return' } objective { name: 'speed' goal: MINIMIZE }",
    "cma_mae {} objective { name: 'return' } descriptor { name: 'speed' lower: -1 upper: 1 }",
]
VARIANTS, MODES = (
    re.findall(r'"(\w+ {.*?})"', part)
    for part in (ROOT / "tests/support/strategies.h").read_text().split("kEveryFunctionStrategy")
)
NETWORK_STRATEGIES = [*(f"{name} {{}}" for name in STRATEGY_NAMES), *VARIANTS]
STRATEGIES = [*NETWORK_STRATEGIES, *MODES]
os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")  # For Gymnasium's pictures.
MPI_VERSION = subprocess.getoutput("mpirun --version")
MPICH = "HYDRA" in MPI_VERSION
# Ranks on this machine only.
if MPICH:
    MPIRUN = ["mpirun", "-hosts", "127.0.0.1", "-iface", "lo"]
    os.environ.update(UCX_TLS="self,sm", FI_PROVIDER="tcp", FI_TCP_IFACE="lo")
else:
    MPIRUN = [
        *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
        *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
    ]
    # Open MPI 5 refuses to be held to the loopback interface.
    if ") 4." in MPI_VERSION:
        MPIRUN += ["--mca", "oob_tcp_if_include", "lo"]


def run(*command, status=0, env=None, **options):
    """Runs a command, and checks its exit status."""
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        timeout=1500,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def saltus(*arguments, **options):
    return run(PROGRAM, *arguments, **options)


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def train(name, out, *assignments, **options):
    """Trains a shipped config, and returns the JSON result."""
    arguments = ["train", CONFIGS / f"{name}.txtpb", "--out", out, "--json", *sets(*assignments)]
    return json.loads(saltus(*arguments, **options).stdout)


def outputs(folder):
    """All that a run leaves, but for its checkpoints and its times."""
    weights = [Path(folder, f"{name}.safetensors").read_bytes() for name in ("weights", "best")]
    rows = [line.split(",") for line in Path(folder, "metrics.csv").read_text().splitlines()]
    members = [
        one.read_bytes()
        for one in sorted(Path(folder).iterdir())
        if one.stem in ("front", "archive")
    ]
    return [*weights, *members, [row[:3] + row[4:] for row in rows]]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the build is installed."""
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def build_consumer(how_to_find, sources, *options):
    """Builds a user's project in the current folder, with a program in `out` for each source."""
    lines = ["cmake_minimum_required(VERSION 3.22)", "project(consumer CXX)", how_to_find]
    for source in map(Path, sources):
        lines.append(f'add_executable({source.stem} "{source}")')
        lines.append(f"target_link_libraries({source.stem} PRIVATE saltus::saltus)")
    Path("CMakeLists.txt").write_text("\n".join(lines))
    run("cmake", "-S", ".", "-B", "out", "-G", "Ninja", *options)
    run("cmake", "--build", "out", "--parallel", len(os.sched_getaffinity(0)))


def snapshot():
    """The address of a repository of the working tree, with changes that are not yet committed."""
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).stdout
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            Path("origin", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path("origin", name))
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=Snapshot")
    return Path("origin").resolve().as_uri()
