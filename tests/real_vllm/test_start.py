import pytest

from deployments.inference.arguments import vllm_arguments
from deployments.inference.engines.vllm import VllmEngine, check_settings
from deployments.settings import Settings
from serve_app import build
from tests.conftest import ROOT


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "configs").iterdir()))
def test_vllm_knows_every_argument_of_a_shipped_config(shipped, name):
    arguments = vllm_arguments(Settings(**shipped(name)[1]["args"]))
    assert check_settings(Settings(vllm=arguments)) is None


@pytest.mark.parametrize("key", ["max_num_seq", "max-num-seqs"])
def test_a_misspelt_vllm_argument_is_refused_before_any_replica_starts(cluster, key):
    with pytest.raises(ValueError, match=f"'{key}' is not one of vLLM's engine arguments. Did you mean 'max_num_seqs'"):
        build(Settings(vllm={key: 8}))


def test_weights_that_do_not_load_stop_the_start_with_advice(tmp_path):
    with pytest.raises(RuntimeError, match=r"(?s)could not start .*download them"):
        VllmEngine(Settings(vllm={"model": str(tmp_path)}))
