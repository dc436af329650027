"""The main table: each workload beside its peers, and beside what the machine allows."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

import cma_es
import measure
import ranks
import robots
from measure import Measurement
from turns import Contestant, alternate, header, peak, rate, ratio, row


@dataclass(frozen=True)
class Workload:
    name: str
    unit: str
    ours: Contestant
    peers: dict[str, Contestant]
    bound: str  # What limits it.
    limit: Contestant | None = None  # The rate at that limit. None stands for the first peer.


def limit(kernel: str, cost: float) -> Contestant:
    """For a unit of work that needs `cost` of the kernel's items."""
    return lambda: Measurement(measure.kernel(f"LimitOf{kernel}").rate / cost, 0)


def installed_peer(package: str, workload: str) -> dict[str, Contestant]:
    return {f"{package} {version(package)}": partial(measure.peer, f"{package}_{workload}")}


def all_workloads(
    folder: str, peer: Callable[[str, str], dict[str, Contestant]]
) -> Iterator[Workload]:
    # Each mirrored pair's noise is drawn twice: to sample, and for the gradient.
    wide = partial(measure.saltus, "wide", "generations")
    rivals = peer("evosax", "wide") | peer("evotorch", "wide")
    yield Workload("wide", "generations", wide, rivals, "normals", limit("Normals", 256e6))
    for name, width in {"pendulum": 32, "large": 256}.items():
        ours, products = partial(measure.saltus, name, "steps"), width * (width + 4)
        most = limit("MultiplyAdds", products)
        yield Workload(name, "steps", ours, peer("evosax", name), "multiply-adds", most)
    ours, most = (
        partial(measure.saltus, "recurrent", "steps"),
        limit("MultiplyAdds", 32 * (36 + 192)),
    )
    yield Workload("recurrent", "steps", ours, peer("evosax", "recurrent"), "multiply-adds", most)
    for size in (10, 100, 1000):
        rivals = {"pagmo 2.18": partial(cma_es.pagmo, size)} | peer("cma", str(size))
        # Two triangular products, in doubles, which take twice as long.
        most = limit("MultiplyAdds", 2 * size**2)
        ours = partial(cma_es.ours, size)
        yield Workload(f"cma-{size}", "evaluations", ours, rivals, "multiply-adds", most)
    most = limit("Bytes", 32)
    yield Workload("adam", "weights", measure.adam, peer("torch", "adam"), "memory", most)
    training, bare = partial(robots.training, folder), partial(robots.bare, folder)
    yield Workload("robot", "steps", training, {"a bare `mj_step` loop": bare}, "physics")
    cores = ranks.usable_cores()
    one, two = (partial(ranks.on_cores, "pendulum", cores[:count]) for count in (1, 2))
    apart = partial(ranks.apart, "pendulum", cores)
    yield Workload("ranks", "steps", two, {"one rank": one}, "two separate runs", apart)


def workloads(rounds: int, only: list[str]) -> None:
    titles = ("Saltus, a second", "Peer", "Its rate", "Ratio", "Share of the limit", "Peak memory")
    header("Workload", *titles)
    with tempfile.TemporaryDirectory() as folder:
        for load in all_workloads(folder, installed_peer):
            if only and load.name.split("-")[0] not in only:
                continue
            limits = [] if load.limit is None else [load.limit]
            mine, *others = alternate(rounds, load.ours, *limits, *load.peers.values())
            share = statistics.median(a.rate / b.rate for a, b in zip(mine, others[0], strict=True))
            first = [
                f"`{load.name}`",
                f"{rate(mine)} {load.unit}",
                f"{share:.{0 if share > 0.02 else 1}%} of {load.bound}",
            ]
            for name, theirs in zip(load.peers, others[len(limits) :], strict=True):
                memory = f"{peak(mine)} against {peak(theirs)}"
                row(*first[:2], name, rate(theirs), ratio(mine, theirs), first[2], memory)
                first = ["", "", ""]


NAMES = ("wide", "pendulum", "large", "recurrent", "cma", "adam", "robot", "ranks")
