"""The program with every optional part switched off."""

import os
from pathlib import Path

from conftest import CONFIGS, ROOT, outputs, run, sets, train


def test_it_trains_to_the_same_bytes_and_names_what_it_lacks():
    off = [f"-DSALTUS_WITH_{part}=OFF" for part in ("MPI", "MUJOCO", "ONNX")]
    # Beside build/ and at its depth, so that the compiler's cache serves both.
    folder = ROOT / "build-minimal"
    run(ROOT / "scripts/build", *off, env={"SALTUS_BUILD_DIR": os.fspath(folder)})
    program = folder / "bin" / "saltus"
    assert "optional parts: none" in run(program, "--version").stdout
    libraries = run("ldd", program, folder / "lib" / "libsaltus.so").stdout
    assert not [name for name in ("libmpi", "mujoco", "onnx") if name in libraries]

    cartpole = ["train", CONFIGS / "cartpole.txtpb", *sets("stop.generations=3")]
    run(program, *cartpole, "--out", "minimal")
    train("cartpole", "full", "stop.generations=3")
    assert outputs("minimal") == outputs("full")
    run(program, "export", "minimal", "--format", "c", "--out", "policy.h")
    run(program, "report", "minimal", "--out", "page.html")
    for arguments, advice in [
        ([*cartpole, "--mpi"], "install libopenmpi-dev"),
        (["train", CONFIGS / "hopper.txtpb"], "-DSALTUS_WITH_MUJOCO=ON"),
        (["export", "minimal", "--format", "onnx", "--out", "policy.onnx"], "install libonnx-dev"),
    ]:
        assert advice in run(program, *arguments, status=2).stderr
    assert not Path("runs").exists()
