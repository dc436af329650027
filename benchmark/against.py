"""Times the working tree in turns with another commit, on every row that needs no peer."""

import argparse
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import growth
import measure
import paths
import table
from measure import Measurement
from turns import Contestant, alternate, header, peak, rate, ratio, row
from workloads import all_workloads


def git(*arguments: str) -> bytes:
    done = subprocess.run(["git", "-C", measure.ROOT, *arguments], capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr.decode(errors="replace"))
    return done.stdout


def build(commit: str, python: str | Path = sys.executable) -> Path:
    """Builds a commit by its own script, and returns the build folder, which is kept."""
    name = git("rev-parse", "--verify", "--short", f"{commit}^{{commit}}").decode().strip()
    source = measure.ROOT / "build-against" / name
    if not source.exists():
        unfinished = source.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        with tarfile.open(fileobj=io.BytesIO(git("archive", name))) as files:
            files.extractall(unfinished)
        unfinished.rename(source)
    options = ["-DSALTUS_BUILD_BENCHMARKS=ON", "-DSALTUS_BUILD_PYTHON=ON"]
    command = [str(source / "scripts/build"), *options, f"-DPython_EXECUTABLE={python}"]
    subprocess.run(command, env=os.environ | {"SALTUS_BUILD_DIR": "build"}, check=True)
    return source / "build"


def rows(folder: str) -> Iterator[tuple[str, Contestant]]:
    for load in all_workloads(folder, lambda *_: {}):
        yield f"`{load.name}`", load.ours
    for title, usual, variants in paths.groups():
        yield title, usual
        yield from ((f"{title}, {name}", variant) for name, variant in variants.items())
    yield "A checkpoint of `wide`", partial(measure.kernel, "SaveWide")
    yield "Scoring a table", partial(table.scoring, table.write_table(folder)[1])
    for title, size, run in growth.CASES:
        if not title.startswith("…"):
            yield f"{title} {size:,}", partial(in_new_folder, run, size)


def in_new_folder(run: growth.Sized, size: int) -> Measurement:
    """An older build may not read what a newer one stored."""
    with tempfile.TemporaryDirectory() as folder:
        return run(Path(folder), size)


def on(folder: Path, contestant: Contestant) -> Measurement:
    with mock.patch.dict(os.environ, SALTUS_BUILD_DIR=str(folder)):
        return contestant()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark --against", description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("pattern", nargs="?", default="", help="picks rows by their titles")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each build")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    other = build(arguments.commit)
    schema = (other.parent / "proto/saltus/config.proto").read_text()
    print(measure.take_two_cores())
    header("Row", "Working tree, a second", arguments.commit, "Ratio", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for title, contestant in rows(folder):
            if not re.search(arguments.pattern, title):
                continue
            if title == "`recurrent`" and "RecurrentConfig" not in schema:
                continue
            ours, theirs = alternate(arguments.rounds, contestant, partial(on, other, contestant))
            memory = f"{peak(ours)} against {peak(theirs)}"
            row(title, rate(ours), rate(theirs), ratio(ours, theirs), memory)


if __name__ == "__main__":
    main()
