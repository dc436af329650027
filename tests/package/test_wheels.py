"""The manylinux wheels, as a user installs them."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from conftest import ROOT, outputs, run, train

PYTHONS = {"3.10": "cp310-cp310", "3.11": "cp311-cp311", "3.12": "cp312-abi3", "3.14": "cp312-abi3"}
EXAMPLE = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
BUNDLED = """chart.js cli11 eigen fmt glog gymnasium highway libcsv libstdc++ mujoco nanobind
    nlohmann_json onnx protobuf robin-map"""
# It prints a result, torch's number of threads, and whether Saltus started a thread of its own.
WITH_TORCH = """
import os, numpy, {}
loss = lambda x: float((torch.tensor(x) - 2).square().sum())
best = saltus.minimize(loss, [0, 0]).best.round(1)
before = len(os.listdir("/proc/self/task"))
engine = saltus.Engine("open_es {{}} population: 64", numpy.zeros(1_000_000))
for number, ticket in enumerate(engine.ask()):
    engine.tell(ticket, number)
engine.update()
print(best, torch.get_num_threads(), len(os.listdir("/proc/self/task")) > before)
"""


@pytest.fixture(autouse=True)
def without_the_build_on_the_path(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def wheel_of(version):
    (wheel,) = ROOT.glob(f"build/packages/*-{PYTHONS[version]}-manylinux_2_28_x86_64.whl")
    return wheel


@pytest.fixture(scope="module", params=PYTHONS)
def installed(request, tmp_path_factory):
    """The programs of an environment that has only the wheel."""
    folder = tmp_path_factory.mktemp("python")
    run(ROOT / "scripts/conda", folder, f"python={request.param}", "pip")
    programs = folder / "conda/bin"
    run(programs / "pip", "install", wheel_of(request.param), env={"PYTHONPATH": ""})
    return programs


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12"])
def test_a_wheel_is_small_portable_and_has_its_licences(version):
    wheel = wheel_of(version)
    assert wheel.stat().st_size < 25e6
    verdict = " ".join(run(ROOT / "build-wheel/venv/bin/auditwheel", "show", wheel).stdout.split())
    assert int(re.search(r'platform tag: "manylinux_2_(\d+)_x86_64"', verdict)[1]) <= 28

    with zipfile.ZipFile(wheel) as archive:
        archive.extractall()
    licences = [path for path in Path().glob("*.dist-info/licenses/*/*") if path.stat().st_size]
    assert {path.parent.name for path in licences} == set(BUNDLED.split())
    libraries = [path for path in Path().rglob("*.so*") if path.is_file()]
    assert sorted(re.split(r"[-.]", path.name)[0] for path in libraries) == [
        "_core",
        "libcsv",
        "libmujoco",
    ]
    (module,) = Path("saltus").glob("_core*.so")
    assert run("nm", "--dynamic", "--defined-only", "-j", module).stdout == "PyInit__core\n"
    assert not re.search(r"stdc\+\+|libgomp|build-wheel", run("readelf", "-d", module).stdout)


def test_it_trains_a_function_cartpole_and_a_robot(installed):
    assert run(installed / "python", "-c", EXAMPLE).stdout == "[ 3. -1.]\n"
    program = installed / "saltus"
    assert "test fitness  500" in run(program, "train", "cartpole", "--out", "wheel").stdout
    train("cartpole", "built")
    assert outputs("wheel") == outputs("built")
    run(program, "export", "wheel", "--format", "onnx", "--out", "policy.onnx")
    run(program, "report", "wheel", "--out", "page.html")
    short = ["--set", "stop.generations=10", "--set", "task.mujoco.final_test_episodes=2", "--json"]
    assert json.loads(run(program, "train", "swimmer", *short).stdout)["test_fitness"] > 50
    run(program, "train", "sine", "--set", "stop.generations=3")


@pytest.mark.parametrize("installed", ["3.14"], indirect=True)
def test_it_works_beside_torch_and_leaves_its_threads_alone(installed):
    run(installed / "pip", "install", "torch")
    run(installed / "python", ROOT / "tests/python/with_torch.py")
    for binding in ({}, {"OMP_PROC_BIND": "true"}):
        alone = "import torch; print(torch.get_num_threads())"
        threads = run(installed / "python", "-c", alone, env=binding).stdout.strip()
        for order in ("torch, saltus", "saltus, torch"):
            done = run(installed / "python", "-c", WITH_TORCH.format(order), env=binding)
            assert done.stdout == f"[2. 2.] {threads} True\n"
