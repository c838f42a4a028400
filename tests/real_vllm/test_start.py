import pkgutil

import pytest
import torch
from vllm import SamplingParams

from deployments.inference.arguments import vllm_arguments
from deployments.inference.engines.vllm import VllmEngine, check_arguments
from deployments.inference.models.deepseek import DEEPSEEK_OCR
from deployments.settings import Settings
from serve_app import build
from tests.conftest import ROOT


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "configs").iterdir()))
def test_vllm_knows_every_argument_of_a_shipped_config(shipped, name):
    assert check_arguments(vllm_arguments(Settings(**shipped(name)[1]["args"]))) is None


@pytest.mark.parametrize("key", ["max_num_seq", "max-num-seqs"])
def test_a_misspelt_vllm_argument_is_refused_before_any_replica_starts(cluster, key):
    with pytest.raises(ValueError, match=f"'{key}' is not one of vLLM's engine arguments. Did you mean 'max_num_seqs'"):
        build(Settings(vllm={key: 8}))


def test_weights_that_do_not_load_stop_the_start_with_advice(tmp_path):
    with pytest.raises(RuntimeError, match=r"(?s)could not start .*download them"):
        VllmEngine(Settings(vllm={"model": str(tmp_path)}))


def test_vllm_s_own_guard_takes_deepseek_s_arguments_and_forbids_a_repeat():
    [name] = DEEPSEEK_OCR.vllm_arguments["logits_processors"]
    guard, sampling = pkgutil.resolve_name(name), SamplingParams(extra_args=DEEPSEEK_OCR.extra_sampling)
    guard.validate_params(sampling)
    logits = guard.new_req_logits_processor(None, sampling)([*range(40), *range(29)], torch.zeros(50))
    assert logits.isinf().nonzero().tolist() == [[29]]
