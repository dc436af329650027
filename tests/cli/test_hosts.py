"""MPI and Dask across two hosts, which are network namespaces joined only to each other."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import MPI_VERSION, PROGRAM, outputs, run, saltus

NEAR, FAR = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def hosts():
    """For each of the two, the words that run a command there."""
    names = [f"saltus-{os.getpid()}-{side}" for side in ("near", "far")]
    made = shutil.which("ip") and subprocess.run(["ip", "netns", "add", names[0]]).returncode == 0
    if not made:
        pytest.skip("making network namespaces takes root and iproute2")
    try:
        run("ip", "netns", "add", names[1])
        peer = ["peer", "name", "wire", "netns", names[1]]
        run("ip", "-n", names[0], "link", "add", "wire", "type", "veth", *peer)
        for name, address in zip(names, (NEAR, FAR), strict=True):
            run("ip", "-n", name, "address", "add", f"{address}/24", "dev", "wire")
            for link in ("lo", "wire"):
                run("ip", "-n", name, "link", "set", link, "up")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


@pytest.mark.skipif(") 4." not in MPI_VERSION, reason="the options are those of Open MPI 4")
@pytest.mark.parametrize("mode", ["", "asynchronous: true"])
def test_mpi_on_two_hosts_gives_the_bytes_of_one_process(hosts, mode):
    near, far = hosts
    # In place of ssh. Under one host name, Open MPI would take both ranks for neighbours.
    script = f'shift\nexec {" ".join(far)} unshare --uts sh -c "hostname far; $*"\n'
    Path("agent").write_text("#!/bin/sh\n" + script)
    Path("agent").chmod(0o755)
    score = f"hostname >> {Path.cwd()}/seen; awk 'BEGIN {{{{ print ({{a}} - 2)^2 + {{b}} }}}}'"
    Path("c.txtpb").write_text(f"""{mode} threads: 2 population: 8 stop {{ generations: 8 }}
        variable {{ name: 'a' }} variable {{ name: 'b' lower: 0 upper: 1 }}
        task {{ command {{ argv: ['sh', '-c', "{score}"] }} }}""")
    settings = {
        "plm_rsh_agent": Path.cwd() / "agent",
        "pml": "ob1",
        "btl": "self,tcp",
        "btl_tcp_if_include": "wire",
        "oob_tcp_if_include": "wire",
    }
    launch = ["mpirun", "--allow-run-as-root", "--bind-to", "none", "--host", f"{NEAR},{FAR}"]
    launch += [word for pair in settings.items() for word in ("--mca", *pair)]
    done = run(*near, *launch, PROGRAM, "train", "c.txtpb", "--mpi", "--json", "--out", "wide")
    assert len(set(Path("seen").read_text().split())) == 2
    assert 0 < json.loads(done.stdout)["busy"] <= 1
    if mode:
        shutil.copytree("wide", "alone", ignore=shutil.ignore_patterns("*.ckpt", "*.safetensors"))
    alone = saltus("train", "c.txtpb", "--out", "alone", "--resume")
    assert outputs("wide") == outputs("alone")
    assert bool(re.search(r"workers busy +\d+%", alone.stdout)) == (not mode)


DRIVER = f"""
import os, subprocess, sys, time
from distributed import Client, LocalCluster
import saltus

far, timeout = sys.argv[2:], float(sys.argv[1]) or None
config, folder = "population: 8 stop {{ generations: 10 }}", os.getcwd()

def loss(x, seed):
    return x @ x + seed % 3

def f(x, seed):
    if "FAR" in os.environ:
        with open(folder + "/far", "a") as file:
            file.write("x")
        if os.path.getsize(folder + "/far") == 6:
            subprocess.run("ip link set wire down".split(), check=True)
    time.sleep(0.02)
    return loss(x, seed)

quiet = dict(dashboard_address=None, silence_logs=50, processes=False, protocol="tcp")
cluster = LocalCluster(host="{NEAR}", n_workers=1, threads_per_worker=1, **quiet)
command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
command += "--host {FAR} --nthreads 1 --no-nanny --no-dashboard".split()
worker = subprocess.Popen([*far, *command], env=os.environ | {{"FAR": "1"}})
try:
    client = Client(cluster)
    client.wait_for_workers(2)
    saltus.minimize(f, [3, 2], config, seeded=True, out="wide", executor=client, timeout=timeout)
    saltus.minimize(loss, [3, 2], config, seeded=True, out="alone")
finally:
    worker.kill()
os._exit(0)  # Closing the cluster would wait for the lost host.
"""


# Either Saltus's timeout or Dask's own patience gives up on the host.
@pytest.mark.parametrize(("timeout", "patience"), [(0.5, "600s"), (0, "5s")])
def test_dask_ends_with_the_same_bytes_when_a_hosts_link_goes_down(hosts, timeout, patience):
    near, far = hosts
    settings = {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": patience}
    run(*near, sys.executable, "-c", DRIVER, timeout, *far, env=settings)
    assert Path("far").stat().st_size >= 6
    assert outputs("wide") == outputs("alone")
