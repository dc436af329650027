"""Teaches a small language model to pick a word out of a sentence, from right or wrong alone.

Run it with `scripts/demo language`. The first run downloads the model, which takes 270 MB.
"""

import argparse
import itertools
import random
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import saltus.torch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORDS = {
    "Name": """Anna Peter Maria John Laura David Sarah Tom Emma Paul Alice Mark Julia Ben Kate Sam
        Lucy James Helen Frank Clara George Nina Oliver Susan Henry Grace Jack Rachel Adam Linda
        Simon Emily Daniel Nancy Eric Sophie Martin Karen Luke Olivia Robert Amy Steve Lisa Kevin
        Hannah Carl Jane Max Diana Brian Molly Victor Ruth Alan""",
    "Item": """book lamp hat chair pen clock bag coat ring knife map ball cup bike phone table
        shirt camera guitar basket mirror ticket watch candle""",
    "City": """Paris Rome London Berlin Tokyo Madrid Boston Vienna Moscow Chicago Dublin Sydney
        Athens Cairo Toronto Seattle Prague Lisbon Denver Munich Delhi Oslo Miami Venice""",
}
PROMPTS_A_GENERATION = 6

Example = tuple[str, str]


def examples(held_out: bool) -> list[Example]:
    """Prompts and their answers. Every third word occurs only in the held-out prompts."""
    words = [
        [word for place, word in enumerate(text.split()) if (place % 3 == 2) == held_out]
        for text in WORDS.values()
    ]
    sentences = list(itertools.product(*words))
    return [
        ("{} bought a {} in {}. {}:".format(*sentence, field), f" {answer}")
        for sentence in (random.Random(0).sample(sentences, 100) if held_out else sentences)
        for field, answer in zip(WORDS, sentence, strict=True)
    ]


class Task:
    def __init__(self, name: str, dtype: str, device: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(device).eval()
        self.training, self.held_out = examples(held_out=False), examples(held_out=True)

    def right_answers(self, chosen: list[Example]) -> torch.Tensor:
        """Whether the model's most likely next token starts each answer."""
        prompts, answers = zip(*chosen, strict=True)
        inputs = self.tokenizer(prompts, padding=True, return_tensors="pt").to(self.model.device)
        logits = self.model(**inputs, logits_to_keep=1, use_cache=False).logits
        wanted = self.tokenizer(answers, add_special_tokens=False)["input_ids"]
        return logits[:, -1].argmax(-1).cpu() == torch.tensor([ids[0] for ids in wanted])

    def reward(self, members: saltus.torch.Members) -> torch.Tensor:
        chosen = random.Random(members.seed).sample(self.training, PROMPTS_A_GENERATION)
        return self.right_answers(members.repeat(chosen)).view(len(members), -1)

    @torch.no_grad()
    def test(self, _model: object = None) -> torch.Tensor:
        return self.right_answers(self.held_out).float()


def config(seed: int, generations: int) -> dict[str, Any]:
    return {
        "seed": seed,
        "population": 32,
        "open_es": {"sigma": 0.01, "shaping": "Z_SCORE"},
        "optimizer": {"learning_rate": 1e-4},
        "stop": {"generations": generations},
    }


# All the matrices inside the transformer's blocks.
TRAINED = ["model.layers.*_proj.weight"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a name on the Hub, or a folder")
    parser.add_argument("--dtype", default="float32", help="or bfloat16, or float16")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--generations", type=int, default=40)
    parser.add_argument("--out", help="a run folder; a run that is there already goes on")
    parser.add_argument("--save", help="a folder for the trained model")
    options = parser.parse_args()

    task = Task(options.model, options.dtype, options.device)
    before = task.test().mean()
    result = saltus.torch.maximize(
        task.model,
        task.reward,
        config(options.seed, options.generations),
        parameters=TRAINED,
        test=task.test,
        out=options.out,
        resume=options.out is not None,
    )
    print(f"Right on held-out words: {before:.0%} before, {result.test_fitness:.0%} after")
    if options.save:
        task.model.save_pretrained(options.save)
        task.tokenizer.save_pretrained(options.save)


if __name__ == "__main__":
    main()
