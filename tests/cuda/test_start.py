"""What vLLM's official wheel makes of our settings on a fake T4, L4 and H100."""

import json
import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version

import pytest
import yaml

from bench.twin import build_twin
from deployments.inference.models.deepseek import DEEPSEEK_OCR, DEEPSEEK_OCR_2
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.inference.models.lighton import LIGHTON_OCR_3, LIGHTON_OCR_3_4B
from deployments.inference.models.surya import SURYA
from deployments.inference.models.surya_2_5 import SURYA_2_5
from tests.conftest import ROOT

CARDS = ["T4", "L4", "H100"]
HAS_HOOKS = version("vllm").startswith("0.32.")


def shipped():
    """The applications that run vLLM on a GPU, by their files' names."""
    paths = [ROOT / "serve_config.yaml", *sorted((ROOT / "configs").iterdir())]
    configs = {path.name: yaml.safe_load(path.read_text()) for path in paths}
    *_, service = yaml.safe_load_all((ROOT / "cluster/rayservice.yaml").read_text())
    configs["rayservice.yaml"] = yaml.safe_load(service["spec"]["serveConfigV2"])
    applications = {name: config["applications"][0] for name, config in configs.items()}
    return {
        name: application for name, application in applications.items() if application["args"]["engine"] != "remote"
    }


SHIPPED = shipped()
OTHERS = {
    "granite": {"args": {"model": GRANITE_DOCLING.id}},
    "drafts": {"args": {"drafts": "text_layer"}},
    "no prediction": {"args": {"vllm": {"speculative_config": None}}},
    "our scheduler": {"args": {"scheduler": "sunray"}},
    "own settings": {"args": {"vllm": {"dtype": "float16", "max_num_seqs": 48, "max_num_batched_tokens": 6000}}},
    "half a card": {"args": {"gpus_per_replica": 0.5}},
    "own sampler": {"args": {}, "runtime_env": {"env_vars": {"VLLM_USE_FLASHINFER_SAMPLER": "1"}}},
    "lighton 4b": {"args": {"model": LIGHTON_OCR_3_4B.id}},
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Run from this folder, vLLM takes these for the hub's: Surya's twin, and DeepSeek's architectures alone."""
    folder = tmp_path_factory.mktemp("models")
    twin = build_twin(folder / SURYA.id)
    for model in SURYA_2_5, LIGHTON_OCR_3, LIGHTON_OCR_3_4B:
        (folder / model.id).parent.mkdir(exist_ok=True)
        (folder / model.id).symlink_to(twin)
    language = {"num_attention_heads": 10, "num_key_value_heads": 10, "hidden_size": 1280, "use_mla": False}
    language |= {"kv_lora_rank": None, "max_position_embeddings": 8192}
    for model, architecture in (DEEPSEEK_OCR, "DeepseekOCRForCausalLM"), (DEEPSEEK_OCR_2, "DeepseekOCR2ForCausalLM"):
        config = {"model_type": "deepseek_vl_v2", "architectures": [architecture], "language_config": language}
        (folder / model.id).mkdir(parents=True)
        (folder / model.id / "config.json").write_text(json.dumps(config | {"dtype": "bfloat16"}))
    (folder / "cases.json").write_text(json.dumps(SHIPPED | OTHERS))
    return folder


@pytest.fixture(scope="module")
def outcomes(models):
    @cache
    def on(card):
        command = [sys.executable, "-m", "tests.cuda.start", card, "cases.json", f"{card}.json"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("VLLM_USE_")}
        environment |= {"PYTHONPATH": str(ROOT), "VLLM_CACHE_ROOT": str(models / "cache")}
        subprocess.run(command, cwd=models, env=environment, check=True)
        return json.loads((models / f"{card}.json").read_bytes())

    return on


@pytest.fixture
def started(outcomes):
    def choices(card, case, *names):
        outcome = outcomes(card)[case]
        assert "error" not in outcome, outcome["error"]
        return tuple(outcome[name] for name in names)

    return choices


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("card", CARDS)
def test_a_shipped_config_starts_with_no_nvcc_and_nothing_untried(started, outcomes, card, name):
    if card == "T4" and SHIPPED[name]["args"].get("vllm", {}).get("dtype") == "bfloat16":
        assert "bfloat16" in outcomes(card)[name]["error"].lower()
        return
    sampler, attention, scheduler = started(card, name, "flashinfer_sampler", "attention", "scheduler")
    assert not sampler
    assert attention != "FLASHINFER"
    assert scheduler in ("Scheduler", "AsyncScheduler")
    assert not all(started(card, name, "speculation", "prefix_caching"))


@pytest.mark.parametrize(
    ("card", "case", "sized"),
    [
        ("T4", "serve_config.yaml", ("float16", 16, 4096)),
        ("L4", "serve_config.yaml", ("bfloat16", 32, 8192)),
        ("H100", "serve_config.yaml", ("bfloat16", 104, 16384)),
        ("T4", "granite", ("float32", 16, 4096)),
        ("H100", "half a card", ("bfloat16", 48, 8192)),
        ("H100", "own settings", ("float16", 48, 6000)),
    ],
)
def test_the_work_follows_the_card_unless_the_user_says_otherwise(started, card, case, sized):
    assert started(card, case, "dtype", "sequences", "tokens") == sized


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("serve_config.yaml", ("V2", "mtp", False, "AsyncScheduler")),
        ("no prediction", ("V2", None, True, "AsyncScheduler")),
        ("lighton-ocr-3.yaml", ("V2", None, False, "AsyncScheduler")),
        ("lighton 4b", ("V2", None, False, "AsyncScheduler")),
        ("our scheduler", ("V2", "mtp", False, "quiet_scheduler")),
        ("drafts", ("V1", "custom_class", False, "DraftingScheduler")),
    ],
)
def test_prefix_caching_and_our_scheduler_follow_the_kind_of_speculation(started, outcomes, card, case, expected):
    if case in ("our scheduler", "drafts") and not HAS_HOOKS:
        assert f"needs vLLM 0.32, and this is {version('vllm')}" in outcomes(card)[case]["error"]
        return
    assert started(card, case, "runner", "speculation", "prefix_caching", "scheduler") == expected


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize("name", ["deepseek-ocr.yaml", "deepseek-ocr-2.yaml"])
def test_deepseek_keeps_its_guard_against_loops(started, card, name):
    assert started(card, name, "runner", "logits_processors") == ("V2", ["NGramGuard"])


def test_a_user_s_own_variable_wins_and_shows_what_ours_avoids(started):
    assert started("H100", "own sampler", "flashinfer_sampler") == (True,)
