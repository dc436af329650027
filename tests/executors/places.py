"""The standard pools, Dask and Ray as fixtures, and functions to send to them."""

import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import cloudpickle
import clusters
import pytest

cloudpickle.register_pickle_by_value(sys.modules[__name__])

SHORT = "population: 8 stop { generations: 4 } "
POLICY = (
    SHORT + "task { control { max_steps: 30 final_test_episodes: 5 test_every: 2 network { %s } } }"
)
MORTAL = ["workers", "processes", "dask", "ray"]


@pytest.fixture(scope="session")
def dask_client():
    with clusters.dask(2) as client:
        yield client


@pytest.fixture(scope="session")
def ray_executor():
    with clusters.ray(2) as executor:
        yield executor


@pytest.fixture(params=["threads", *MORTAL])
def place(request):
    """The arguments that put a run there."""
    if request.param == "workers":
        yield {"workers": 2}
    elif request.param == "dask":
        client = request.getfixturevalue("dask_client")
        client.wait_for_workers(2)
        yield {"executor": client.get_executor()}
    elif request.param == "ray":
        yield {"executor": request.getfixturevalue("ray_executor")}
    elif request.param == "threads":
        with ThreadPoolExecutor(3) as pool:
            yield {"executor": pool}
    else:
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            yield {"executor": pool}


def only(*names):
    return pytest.mark.parametrize("place", names, indirect=True)


def noisy(x, seed):
    x -= 1  # A function may change its argument.
    return x @ x + seed % 5


def first_time(path):
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def spared(x):
    return x @ x
