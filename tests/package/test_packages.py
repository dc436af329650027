"""The wheel, the source tree and the Debian package, as a user installs them."""

import re
import sys
from pathlib import Path

import pytest
from conftest import ROOT, run, snapshot

EXAMPLE = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


@pytest.fixture(autouse=True)
def without_the_build_on_the_path(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def install_and_try(*arguments, **options):
    """Returns the libraries that the installed module loads."""
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", *arguments, **options)
    assert run("env/bin/python", "-c", EXAMPLE).stdout == "[ 3. -1.]\n"
    assert "SIMD target" in run("env/bin/saltus", "--version").stdout
    (module,) = Path("env").glob("lib/*/site-packages/saltus/_core*.so")
    assert {"py.typed", "_core.pyi"} <= {path.name for path in module.parent.iterdir()}
    return run("ldd", module).stdout


def test_the_wheel_needs_only_what_every_system_has():
    run(ROOT / "scripts/package", "wheel")
    libraries = install_and_try(*(ROOT / "build/packages").glob("*manylinux*.whl"))
    system = set(re.findall(r"lib([\w+]+)\.so\S* => /(?:usr/)?lib", libraries))
    assert system <= {"c", "m", "z", "dl", "rt", "pthread", "stdc++", "gcc_s"}


def test_pip_installs_from_git():
    # A build folder beside the sources lets ccache find what scripts/test has compiled.
    cached = {"CXX": "c++", "CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": "/"}
    assert "libmpi" not in install_and_try(
        f"git+{snapshot()}", "--config-settings", "build-dir=build", env=cached
    )


def test_the_debian_package_names_its_needs_and_trains_from_any_folder():
    run(ROOT / "scripts/package", "deb")
    (package,) = (ROOT / "build/packages").glob("*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends").stdout
    for library in ("libprotobuf", "libgoogle-glog", "libhwy", "libgomp", "libcsv", "libopenmpi"):
        assert library in needs
    assert "Inst saltus" in run("apt-get", "install", "--simulate", package).stdout
    run("dpkg-deb", "--extract", package, "root")
    assert "test fitness  500" in run("root/usr/bin/saltus", "train", "cartpole").stdout
    run("root/usr/bin/saltus", "train", "sine")
