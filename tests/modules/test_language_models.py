"""Tiny random models of the transformers library, against their really perturbed copies."""

import pytest
import torch
import transformers
from support import assert_same, worst_error

import saltus.torch

SIZES = {
    "vocab_size": 50,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": None,
}
CAUSAL = {
    "gpt2": {},
    "llama": {"intermediate_size": 24, "num_key_value_heads": 1, "tie_word_embeddings": True},
    "opt": {"ffn_dim": 24, "word_embed_proj_dim": 8},
}
OTHERS = {
    "bert": {"intermediate_size": 24},
    "t5": {"d_ff": 24, "d_kv": 8, "num_decoder_layers": 2, "decoder_start_token_id": 0},
}


def tiny(kind, attention="sdpa", dtype=torch.float64, **settings):
    config = transformers.AutoConfig.for_model(
        kind, **SIZES, **(CAUSAL | OTHERS).get(kind, {}), **settings
    )
    family = {"bert": "MaskedLM", "t5": "Seq2SeqLM"}.get(kind, "CausalLM")
    builder = getattr(transformers, f"AutoModelFor{family}")
    return builder.from_config(config, attn_implementation=attention).to(dtype).eval()


def prompts(rows, length):
    """The first is padded on the left."""
    ids = torch.randint(2, 50, (rows, length))
    ids[0, :2] = 0
    return {"input_ids": ids, "attention_mask": (ids != 0).long()}


# A length of 8 or 16 could be taken for the members' rows.
@pytest.mark.parametrize(("rows", "length"), [(3, 5), (1, 8), (2, 16)])
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("kind", [*CAUSAL, *OTHERS])
def test_each_member_has_the_logits_of_its_own_weights(kind, attention, rows, length):
    inputs = {name: one.flip(1) for name, one in prompts(rows, length).items()}
    if kind == "t5":
        inputs["decoder_input_ids"] = torch.randint(2, 50, (rows, 8))

    def logits(model, repeat):
        return model(**{name: repeat(one) for name, one in inputs.items()}).logits

    error, shared = worst_error(tiny(kind, attention), logits)
    assert error < 1e-4
    assert shared == 8


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("kind", [*CAUSAL, "t5"])
def test_generate_with_its_cache_and_left_padding(kind, rows):
    inputs = prompts(rows, 6)

    def logits(model, repeat):
        given = {name: repeat(one) for name, one in inputs.items()}
        steps = model.generate(
            **given, max_new_tokens=10, output_logits=True, return_dict_in_generate=True
        )
        return torch.stack(steps.logits, 1)

    error, shared = worst_error(tiny(kind), logits)
    assert error < 1e-4
    assert shared == 8


def test_beam_search_keeps_each_members_beams_together():
    inputs = prompts(2, 6)

    def scores(model, repeat):
        given = {name: repeat(one) for name, one in inputs.items()}
        found = model.generate(
            **given, max_new_tokens=4, num_beams=3, output_scores=True, return_dict_in_generate=True
        )
        return found.sequences_scores

    error, shared = worst_error(tiny("llama"), scores)
    assert error < 1e-3  # The library ranks its beams in float32.
    assert shared == 8


@pytest.mark.parametrize(
    ("dtype", "limit"), [("float32", 1e-4), ("float16", 0.01), ("bfloat16", 0.06)]
)
def test_lower_precisions_differ_only_by_their_rounding(dtype, limit):
    ids = prompts(3, 7)["input_ids"]
    model = tiny("llama", dtype=getattr(torch, dtype))
    error, shared = worst_error(model, lambda model, repeat: model(repeat(ids)).logits)
    assert error < limit
    assert shared == 8


def test_a_mixture_of_experts_is_exact_on_the_slow_path():
    ids = prompts(2, 5)["input_ids"]
    settings = {"intermediate_size": 24, "num_key_value_heads": 1, "num_local_experts": 4}
    model = tiny("mixtral", dtype=torch.float32, **settings)
    error, _ = worst_error(model, lambda model, repeat: model(repeat(ids)).logits)
    assert error < 1e-4


def test_a_loss_that_averages_over_the_batch_is_exact_on_the_slow_path():
    ids = prompts(2, 5)["input_ids"]

    def loss(model, repeat):
        return model(repeat(ids), labels=repeat(ids)).loss.expand(len(repeat(ids)))

    error, shared = worst_error(tiny("gpt2"), loss, "population: 4 open_es { sigma: 0.2 }")
    assert error < 1e-4
    assert shared == 1


def test_the_trained_model_saves_and_loads_as_any_model_does():
    model = tiny("llama", dtype=torch.bfloat16)
    model.save_pretrained("start")
    ids = prompts(2, 5)["input_ids"]

    def reward(members):
        return model(members.repeat(ids)).logits[:, -1, 7].view(len(members), -1)

    config = "population: 8 optimizer { learning_rate: 1e-3 } stop { generations: 3 }"
    saltus.torch.maximize(model, reward, config, out="run")
    model.save_pretrained("trained")
    read = transformers.AutoModelForCausalLM.from_pretrained
    assert_same(read("trained").to(model.device), model)
    start = read("start").to(model.device)
    assert not torch.equal(start.lm_head.weight, model.lm_head.weight)
    assert_same(saltus.torch.load("run", start), model)
    assert start.lm_head.weight is start.model.embed_tokens.weight
