import re
import shlex
import sys
from pathlib import Path

import pytest
from conftest import BUILD, MPIRUN, PROGRAM, ROOT, build_consumer, run, saltus

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [sample for page in PAGES for sample in pattern.findall(page.read_text())]


def test_the_config_reference_is_current():
    generated = run(BUILD / "bin" / "saltus_config_reference").stdout
    assert (ROOT / "docs" / "config.md").read_text() == generated


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\[[^]&]+\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_config_samples_are_valid():
    assert samples("txtpb")
    Path("demo").symlink_to(ROOT / "demo")
    for sample in samples("txtpb"):
        task = "" if "task" in sample else "task { control { environment: 'cartpole' } }"
        Path("sample.txtpb").write_text(sample + task)
        saltus("check", "sample.txtpb")


def test_command_samples_run():
    Path("demo").symlink_to(ROOT / "demo")
    lines = [line for sample in samples("sh") for line in sample.splitlines()]
    commands = [line for line in lines if line.startswith("build/bin/saltus ")]
    assert commands
    for command in commands:
        saltus(*shlex.split(command, comments=True)[1:])
    for line in lines:
        if job := re.fullmatch(r"mpirun (-n \d+) .*build/bin/saltus (.*)", line):
            run(*MPIRUN, *job[1].split(), PROGRAM, *shlex.split(job[2]))


def test_python_samples_run():
    assert samples("python")
    for sample in samples("python"):
        # tests/modules and tests/executors run the others.
        if not re.search("import saltus.torch|import ray|from dask", sample):
            run(sys.executable, "-c", sample)


def test_cpp_samples_build_and_run(prefix):
    """Each is a whole program, or the body of one."""
    programs = []
    for number, sample in enumerate(samples("cpp")):
        whole = "int main" in sample
        text = sample if whole else f"#include <saltus/saltus.h>\nint main() {{\n{sample}}}\n"
        Path(f"sample{number}.cc").write_text(text)
        programs.append(f"sample{number}")
    assert programs
    sources = [f"{program}.cc" for program in programs]
    build_consumer("find_package(saltus REQUIRED)", sources, f"-DCMAKE_PREFIX_PATH={prefix}")
    for program in programs:
        run(f"out/{program}")
