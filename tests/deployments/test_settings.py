import pytest

from deployments.inference.arguments import vllm_arguments
from deployments.settings import Settings


def test_a_config_overrides_the_models_vllm_arguments_and_results_name_the_weights_it_chose():
    settings = Settings(vllm={"model": "weights/int8", "speculative_config": None})
    assert (vllm_arguments(settings)["speculative_config"], vllm_arguments(settings)["max_model_len"]) == (None, 18000)
    assert settings.served_name == "weights/int8"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"gpus_per_replica": 2}, "tensor_parallel_size"),
        ({"gpus_per_replica": 0.5, "vllm": {"tensor_parallel_size": 2}}, "tensor_parallel_size"),
        ({"gpus_per_replica": 0.5, "vllm": {"gpu_memory_utilization": 0.9}}, "share of the whole card"),
        ({"replicas": {"max_replica": 4}}, "max_replica\n  Extra inputs"),
        ({"engine": "remote"}, "go together"),
        ({"engine": "remote", "remote": {"url": "http://me:secret@127.0.0.1"}}, "SUNRAY_REMOTE_API_KEY"),
        ({"allowed_hosts": ["https://files.example"]}, "host or host:port"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Settings(**settings)
