"""Default runs on a machine that has other work, beside the same with one thread."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import measure
from measure import Measurement
from turns import Contestant, alternate, header, rate, ratio, row


def two_at_once(run: Contestant) -> Measurement:
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(run) for _ in range(2)]
    return min((finished.result() for finished in runs), key=lambda one: one.rate)


@contextlib.contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.enter_context(process)
            stack.callback(process.kill)
        yield


def beside_four(run: Contestant) -> Measurement:
    with busy_processes(4):
        return run()


def busy(rounds: int) -> None:
    header("`pendulum`", "Steps a second", "With `threads: 1`", "Ratio")
    crowds = {"Two runs at once": two_at_once, "Beside four busy processes": beside_four}
    for title, crowd in crowds.items():
        for population, generations in ((256, 300), (32, 2000)):
            sizes = (f"population={population}", f"stop.generations={generations}")
            run = partial(measure.saltus, "pendulum", "steps", *sizes)
            default, one = alternate(
                rounds, *(partial(crowd, partial(run, f"threads={count}")) for count in (0, 1))
            )
            row(f"{title}, population {population}", rate(default), rate(one), ratio(default, one))
