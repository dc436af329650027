"""Seeds, random generators in workers, and what the journal keeps when a run ends early."""

import functools
import logging
import os
import random
import re
import signal
import sys
import time
from pathlib import Path
from types import ModuleType

import gymnasium
import numpy as np
import pytest
from conftest import run

import saltus
from saltus._generators import generator_in

SHORT = "population: 4 stop { generations: 2 } "


def journal(folder, field):
    return re.findall(rf"\b{field}: (\S+)", Path(folder, "journal.txt").read_text())


@pytest.mark.parametrize("kept", ["true", "false"])
def test_a_seed_goes_straight_into_numpy(kept):
    def noisy(x, seed):
        np.random.seed(seed)
        return x[0] + np.random.rand()

    def batch(points, seeds):
        np.random.seed(seeds)
        assert (seeds % 2**32 == seeds).all()
        return [noisy(*call) for call in zip(points, seeds, strict=True)]

    config = SHORT + f"repeats: 2 journal: {kept}"
    single = saltus.minimize(noisy, [1], config, seeded=True, out="single")
    batched = saltus.minimize(batch, [1], config, seeded=True, batch=3, out="batched")
    assert (single.failures, single.mean.tolist()) == (0, batched.mean.tolist())


def test_the_journal_keeps_the_whole_seed_and_finds_its_entries():
    seeds, config = [], SHORT + "journal: true"

    def noisy(x, seed):
        seeds.append(seed)
        return x[0] + seed % 7

    first = saltus.minimize(noisy, [1], config, seeded=True, out="run")
    stored = [int(seed) for seed in journal("run", "seed")]
    assert [seed % 2**32 for seed in stored] == seeds
    assert max(stored) >= 2**63
    for saved in [*Path("run").glob("*.ckpt"), *Path("run").glob("*.safetensors")]:
        saved.unlink()
    again = saltus.minimize(noisy, [1], config, seeded=True, out="run", resume=True)
    assert (len(seeds), again.mean.tolist()) == (len(stored), first.mean.tolist())


class TorchGenerator:
    def manual_seed(self, seed): ...

    def get_state(self): ...


class Holder:
    def __init__(self, held):
        self.parts = {"noise": [held]}

    def __call__(self, x):
        return x[0]


class Slotted:
    __slots__ = ("held",)

    def __init__(self, held):
        self.held = held

    def loss(self, x):
        return x[0]


def imported(source, **names):
    """The `f` of a module, which a pickle would hold only by name."""
    module = ModuleType("users_module")
    vars(module).update(names)
    exec(source, vars(module))
    return module.f


def module_with(held):
    module = ModuleType("users_other_module")
    module.rng = held
    return module


HOLDERS = {
    "closure": lambda held: lambda x: held,
    "default": lambda held: lambda x, rng=held: 0,
    "attribute": Holder,
    "method": lambda held: Slotted(held).loss,
    "partial": lambda held: functools.partial(max, held),
    "class": lambda held: type("Loss", (), {"rng": held})(),
    "global": lambda held: imported("def f(x): return [rng for _ in x]", rng=held),
    "helper": lambda held: imported("g = lambda: rng\ndef f(x): return g()", rng=held),
    "module": lambda held: imported("def f(x): return other.rng", other=module_with(held)),
    "decorated": lambda held: functools.cache(lambda x: held),
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_a_generator_is_found_wherever_it_is_held(holder):
    for held in (np.random.default_rng(0), np.random.RandomState(0), random.Random(0)):
        assert generator_in(holder(held)) is type(held)
    assert generator_in(holder(TorchGenerator())) is TorchGenerator
    assert generator_in(holder(np.random.default_rng(0).normal)) is np.random.Generator
    for harmless in (np.ones(3), random.SystemRandom(), logging.getLogger("saltus"), np, random):
        assert generator_in(holder(harmless)) is None


def test_a_generator_that_the_function_does_not_name_is_not_found():
    assert generator_in(imported("def f(x): return x.rng", rng=random.Random(0))) is None
    assert generator_in(lambda x, seed: np.random.default_rng(seed).normal()) is None


def test_workers_that_share_a_generator_get_a_notice(caplog):
    rng = np.random.default_rng(0)
    saltus.minimize(lambda x: rng.normal(), [1], SHORT)
    saltus.minimize(
        lambda x, seed: np.random.default_rng(seed).normal(), [1], SHORT, workers=2, seeded=True
    )
    assert "random generator" not in caplog.text
    saltus.maximize(lambda x: rng.normal(), [1], SHORT, workers=2)
    (record,) = [record for record in caplog.records if "random generator" in record.message]
    assert record.name == "saltus" and "seeded" in record.message

    caplog.clear()
    saltus.train(SHORT, "CartPole-v1", workers=2)
    assert "random generator" not in caplog.text
    saltus.train(SHORT, lambda: rng and gymnasium.make("CartPole-v1"), workers=2)
    assert "factory holds a random generator" in caplog.text


def until(condition):
    while not condition():
        time.sleep(0.001)


# `open_es` does not evaluate the start, so the first calls are the members of one generation.
PAID = "open_es {} population: 6 journal: true stop { generations: 1 }"


def members():
    engine = saltus.Engine(PAID.replace("journal: true", ""), [1.0])
    return [engine.sample(ticket)[0] for ticket in engine.ask()]


def test_what_finishes_around_a_later_members_exception_is_kept():
    points = members()

    def f(x):
        member = points.index(x[0])
        Path(f"began{member}").touch()
        if member == 1:
            until(Path("began2").exists)
            Path("raised").touch()
            raise OSError("no licence")
        until(Path("raised").exists)
        if member == 0:  # The failure is heard of first.
            until(lambda: "2" in journal("run", "member"))
        return member

    with pytest.raises(OSError, match="no licence"):
        saltus.minimize(f, [1.0], PAID, out="run", workers=3)
    kept = journal("run", "member")
    assert {"0", "2"} <= set(kept) and len(set(kept)) == len(kept)
    calls = []
    saltus.minimize(lambda x: calls.append(x) or 0, [1.0], PAID, out="run", resume=True)
    assert len(calls) == 6 - len(kept)


def test_an_exception_does_not_wait_for_a_later_member_that_hangs():
    points = members()

    def f(x):
        if x[0] == points[0]:
            until(Path("hangs").exists)
            raise OSError("no licence")
        Path("hangs").touch()
        time.sleep(9999)

    with pytest.raises(OSError, match="no licence"):
        saltus.minimize(f, [1.0], PAID, out="run", workers=2)


def test_ctrl_c_keeps_the_result_that_is_on_its_way():
    code = f"""
import os, signal, time, saltus
signal.signal(signal.SIGINT, signal.default_int_handler)
points, parent = {[float(point) for point in members()]}, os.getpid()
def f(x):
    if x[0] == points[0]:
        while not os.path.exists('hangs'): time.sleep(0.001)
        os.kill(parent, signal.SIGINT)
    elif x[0] not in points[1:3]:
        open('hangs', 'w').close()
        time.sleep(9999)
    return 1
saltus.minimize(f, [1.0], {PAID!r}, out='run', workers=2)"""
    run(sys.executable, "-c", code, status=-signal.SIGINT)
    assert sorted(journal("run", "member")) == ["0", "1", "2"]


def test_ctrl_c_does_not_split_a_batch_as_it_is_written():
    code = """
import os, signal, threading, saltus
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt():
    while 'member' not in open('run/journal.txt').read(): pass
    os.kill(os.getpid(), signal.SIGINT)
def f(points):
    if 'member' in open('run/journal.txt').read(): threading.Event().wait()
    threading.Thread(target=interrupt).start()
    return points[:, 0]
saltus.minimize(f, [1.0], 'open_es {} population: 200 journal: true', out='run', batch=True)"""
    run(sys.executable, "-c", code, status=-signal.SIGINT)
    assert len(journal("run", "member")) == 200


def test_a_point_that_kills_its_workers_is_journaled_as_a_failure():
    points = members()

    def f(x):
        if x[0] == points[0]:
            until(lambda: len(journal("run", "member")) == 5)
            os._exit(3)
        return 1

    assert saltus.minimize(f, [1.0], PAID, out="run", workers=2).failures == 1
    assert journal("run", "member") == list("123450")
