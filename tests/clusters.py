"""Dask and Ray on this machine alone, with nothing that reaches out."""

import logging
import os
import secrets
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

RAY_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),  # Or Ray keeps one in its home, which is temporary.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps every address on the loopback interface.
}


@contextmanager
def dask(workers):
    from dask import config
    from distributed import Client, LocalCluster

    quiet = {"dashboard_address": None, "worker_dashboard_address": None, "host": "127.0.0.1"}
    quiet |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with (
        # Or the cluster gives up on a worker that happens to be restarting 15 s after a death.
        config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(
            n_workers=workers, threads_per_worker=1, silence_logs=logging.CRITICAL, **quiet
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
        client.wait_for_workers(max(workers, 1))  # Closing hangs while one restarts.


@contextmanager
def ray(workers):
    # Its sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        # Without this file in its home, Ray asks the clouds' metadata servers where it runs.
        Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        os.environ.update(RAY_SETTINGS)
        import ray

        import saltus.ray

        quiet = {"include_dashboard": False, "log_to_driver": False, "_temp_dir": folder}
        sizes = {"num_cpus": workers, "num_gpus": 0, "object_store_memory": 200_000_000}
        with mock.patch.dict(os.environ, HOME=folder):
            ray.init("local", _node_ip_address="127.0.0.1", **sizes, **quiet)
        try:
            yield saltus.ray.Executor()
        finally:
            ray.shutdown()
