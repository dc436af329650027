"""The demos and the docs' samples. A tiny random model stands in for the pretrained one."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import tokenizers
import torch
import transformers

ROOT = Path(__file__).parents[2]
PRETRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLES = [
    sample
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for sample in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    if "import saltus.torch" in sample
]


@pytest.fixture
def tiny_model():
    """Like a user's script, the samples leave the default device alone."""
    torch.set_default_device(None)
    text = (ROOT / "demo/python/language_model.py").read_text()
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="?"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    words.train_from_iterator([text], tokenizers.trainers.WordLevelTrainer(special_tokens=["?"]))
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?").save_pretrained(
        "tiny"
    )
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(
        vocab_size=words.get_vocab_size(), num_hidden_layers=1, **sizes
    )
    transformers.LlamaForCausalLM(config).save_pretrained("tiny")
    return "tiny"


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_a_sample_runs_in_one_batch(sample, tiny_model, caplog):
    names = {}
    exec(sample.replace(PRETRAINED, tiny_model), names)
    assert names["result"].generations > 0
    assert "slow" not in caplog.text


def test_the_classifier_learns_its_f1_score(capsys):
    torch.set_default_device(None)
    runpy.run_path(str(ROOT / "demo/python/torch_reward.py"))
    before, after = map(float, re.findall(r"\d\.\d\d", capsys.readouterr().out))
    assert before < 0.4 and after > 0.9


def test_the_language_demo_trains_resumes_and_saves(tiny_model, monkeypatch, capsys):
    for generations in ("2", "3"):
        options = ["--model", tiny_model, "--out", "run", "--save", "saved"]
        monkeypatch.setattr(sys, "argv", ["demo", *options, "--generations", generations])
        runpy.run_path(str(ROOT / "demo/python/language_model.py"), run_name="__main__")
        assert re.fullmatch(r"Right on .*% before, \d+% after\n", capsys.readouterr().out)
    assert Path("run/fitness.bin").stat().st_size == 3 * 32 * 8
    assert Path("saved/model.safetensors").exists()


def test_importing_saltus_alone_does_not_import_torch():
    code = "import saltus, sys; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
