"""saltus.torch: its speed, its memory, and what it teaches a language model."""

import importlib
import math
import os
import subprocess
import sys
import time
from functools import partial
from importlib.metadata import version
from typing import Any

import measure
from measure import Measurement
from module_rows import finished, trainer
from peers import Step
from turns import alternate, header, rate, ratio, row

MEMBERS, NEW_TOKENS = 32, 16
PROMPTS = [
    "Anna bought a book in Paris, and then she took the train to",
    "The quickest way to boil an egg is",
]
UNRELATED_TEXT = """Rivers carry sand and clay from the mountains to the sea. Where the water slows
down, the heavier grains sink first, and over thousands of years they build wide, flat plains.
Farmers have long settled on such land, because each flood leaves a fresh layer of fertile soil.
Bread needs only flour, water, salt and time. The yeast feeds on sugars in the dough and gives off a
gas, which the stretchy network of gluten traps in small bubbles. In the oven the bubbles expand,
the crumb sets, and the crust turns brown. A computer stores every number as a pattern of bits, so
most fractions can be held only approximately. When many such numbers are added, the small errors
may grow, and a careful programmer chooses the order of the operations to keep them in check."""


def demo() -> Any:
    measure.package()
    sys.path.append(str(measure.ROOT / "demo" / "python"))
    return importlib.import_module("language_model")


def timed(step: Step) -> Measurement:
    start = time.perf_counter()
    step()
    return Measurement(1 / (time.perf_counter() - start), 0)


def generation_and_inference(dtype: str, device: str) -> tuple[Step, Step]:
    task = demo().Task(demo().MODEL, dtype, device)
    prompts = dict(task.tokenizer(PROMPTS, padding=True, return_tensors="pt").to(device))
    ours = trainer(task.model, f"population: {MEMBERS}")

    def score(prompts: dict[str, Any]) -> Any:
        lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
        tokens = task.model.generate(**prompts, **lengths, do_sample=False)
        return tokens.float().mean(1).view(MEMBERS, -1).cpu()

    return (
        finished(lambda: ours.step(lambda members: score(members.repeat(prompts))), device),
        finished(lambda: score({n: one.repeat(MEMBERS, 1) for n, one in prompts.items()}), device),
    )


def language(rounds: int, device: str = "cpu") -> None:
    """Both run in this process, so that they can take turns after every generation."""
    header("`language`", "Generations a second", "Plain inference", "Ratio", "First generation")
    for dtype in ("float32", "bfloat16"):
        turns = [partial(timed, step) for step in generation_and_inference(dtype, device)]
        (first, *ours), (_, *plain) = alternate(1 + 2 * rounds, *turns)
        row(dtype, rate(ours), rate(plain), ratio(ours, plain), f"{1 / first.rate:.1f} s")


def module(rounds: int, device: str = "cpu") -> None:
    peers = {
        "`vmap` with dense noise": "vmap",
        f"EvoTorch {version('evotorch')}": "evotorch",
        f"evosax {version('evosax')}": "evosax",
    }
    header("`module`", "Generations a second", "Peer", "Its rate", "Ratio")
    for rows, title in (("32", "32 rows"), ("1", "1 row")):
        names = ("saltus", *peers.values())
        turns = [partial(measure.script, "module_rows.py", name, rows, device) for name in names]
        ours, *others = alternate(rounds, *turns)
        first = [title, rate(ours)]
        for name, theirs in zip(peers, others, strict=True):
            row(*first, name, rate(theirs), ratio(ours, theirs))
            first = ["", ""]


def peak_of_a_run(model: Any, population: int) -> int:
    """The most bytes of new tensors at any time, from the first check to the end of a step."""
    import torch

    token = torch.tensor([[17]], device=model.device)
    with (
        torch.profiler.profile(profile_memory=True) as record,
        trainer(model, f"population: {population}") as ours,
    ):
        ours.step(lambda members: model(members.repeat(token), use_cache=False).logits[:, 0, 0])
    events = sorted(record.profiler.kineto_results.events(), key=lambda one: one.start_ns())
    own = [one for one in events if one.device_type().name.lower() == model.device.type]
    return int(torch.tensor([one.nbytes() for one in own]).cumsum(0).max())


def module_memory(_rounds: int, device: str = "cpu") -> None:
    header("SmolLM2-135M", "Weights", "Master", "More at population 32", "At population 1,024")
    for dtype in ("float32", "bfloat16"):
        model = demo().Task(demo().MODEL, dtype, device).model
        size = sum(one.nbytes for one in model.parameters())
        master = 0 if dtype == "float32" else 2 * size
        more = [peak_of_a_run(model, population) - master for population in (32, 1024)]
        shares = [f"{one >> 20} MiB, {one / size:.0%}" for one in more]
        row(dtype, f"{size >> 20} MiB", f"{master >> 20} MiB", *shares)


def lesson(title: str, device: str, *, shuffled: bool = False, **settings: Any) -> None:
    """The demo's run. `settings` replace fields of its config."""
    import torch

    task = demo().Task(demo().MODEL, "bfloat16", device)
    text = task.tokenizer(" ".join(UNRELATED_TEXT.split()), return_tensors="pt").input_ids.to(
        device
    )

    def reward(members: Any) -> Any:
        rewards = task.reward(members)
        return rewards[torch.randperm(len(members))] if shuffled else rewards

    config = demo().config(seed=1, generations=40) | settings
    with trainer(task.model, config, parameters=demo().TRAINED) as ours, torch.no_grad():
        while not ours.stopped():
            ours.step(reward)
        perplexity = math.exp(task.model(text, labels=text).loss)
    result = ours.finish()
    accuracy = f"{task.test().mean():.0%}"
    row(title, result.generations, accuracy, f"{perplexity:.1f}", f"{result.seconds:.0f} s")


COLUMNS = ("Run", "Generations", "Right on held-out words", "Perplexity", "Time")
DECAY = {"learning_rate": 1e-4, "decay_toward": "START"}


def language_learning(_rounds: int, device: str = "cpu") -> None:
    header(*COLUMNS)
    lesson("The model as it is", device, optimizer={"learning_rate": 0}, stop={"generations": 1})
    for seed in (1, 2, 3):
        lesson(f"Seed {seed}", device, seed=seed)
    lesson("Seed 1, with shuffled rewards", device, shuffled=True)
    lesson("Seed 1, with `weight_decay: 200`", device, optimizer=DECAY | {"weight_decay": 200})


def language_longer(_rounds: int, device: str = "cpu") -> None:
    header(*COLUMNS)
    title, optimizer = "Seed 1, with `weight_decay: 50`", DECAY | {"weight_decay": 50}
    lesson(title, device, optimizer=optimizer, stop={"seconds": 600})


def gpu(rounds: int) -> None:
    """The tests of saltus.torch on CUDA, and then the rows above."""
    import torch

    print(torch.cuda.get_device_name())
    settings = {"SALTUS_TORCH_DEVICE": "cuda", "PYTHONPATH": str(measure.built("python"))}
    checks = [sys.executable, "-B", "-m", "pytest", "-q", str(measure.ROOT / "tests" / "modules")]
    passed = subprocess.run(checks, env=os.environ | settings, check=False).returncode == 0
    for section in (module, language, module_memory, language_learning):
        section(rounds, "cuda")
    if not passed:
        sys.exit("Some tests failed on the GPU; see above.")
