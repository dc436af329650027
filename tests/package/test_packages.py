"""The source tree, the sdist and the Debian package, as a user installs them."""

import re
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import ROOT, run, snapshot

EXAMPLE = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


@pytest.fixture(autouse=True)
def without_the_build_on_the_path(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def trains_shipped_configs(program):
    assert "test fitness  500" in run(program, "train", "cartpole").stdout
    run(program, "train", "sine")
    run(program, "train", "hopper", "--set", "stop.generations=1")


def test_pip_installs_from_git():
    # A build folder beside the sources lets ccache find what scripts/test has compiled.
    cached = {"CXX": "c++", "CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": "/"}
    run(sys.executable, "-m", "venv", "env")
    source = [f"git+{snapshot()}", "--config-settings", "build-dir=build"]
    run("env/bin/pip", "install", *source, env=cached)
    assert run("env/bin/python", "-c", EXAMPLE).stdout == "[ 3. -1.]\n"
    (module,) = Path("env").glob("lib/*/site-packages/saltus/_core*.so")
    assert {"py.typed", "_core.pyi"} <= {path.name for path in module.parent.iterdir()}
    assert "libmpi" not in run("ldd", module).stdout
    trains_shipped_configs("env/bin/saltus")


def test_the_sdist_has_every_source_and_names_all_missing_libraries_at_once():
    run(ROOT / "scripts/package", "sdist")
    (sdist,) = (ROOT / "build/packages").glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    listed = run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines()
    assert held == {name for name in listed if (ROOT / name).exists()} | {"PKG-INFO"}

    run(sys.executable, "-m", "venv", "env")
    hidden = [
        f"--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
        for name in ("fmt", "hwy")
    ]
    said = run("env/bin/pip", "install", sdist, *hidden, status=1).stderr
    assert said.count("CMake Error") == 1 and "Building CXX" not in said
    assert "sudo apt install libfmt-dev libhwy-dev\n" in said and "conda install" in said


def test_the_debian_package_names_its_needs_and_trains_from_any_folder():
    run(ROOT / "scripts/package", "deb")
    (package,) = (ROOT / "build/packages").glob("*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends").stdout
    for library in ("libprotobuf", "libgoogle-glog", "libhwy", "libgomp", "libcsv", "libopenmpi"):
        assert library in needs
    assert "Inst saltus" in run("apt-get", "install", "--simulate", package).stdout
    run("dpkg-deb", "--extract", package, "root")
    trains_shipped_configs("root/usr/bin/saltus")
    assert Path("root/usr/share/doc/saltus/licenses/mujoco/LICENSE").exists()
    loads = run("root/usr/bin/saltus", "--version", env={"LD_DEBUG": "files"}).stderr
    assert f"{Path.cwd()}/root/usr/lib/saltus/libmujoco" in loads
