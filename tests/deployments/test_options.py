import pytest
from pydantic import ValidationError

from deployments.errors import Refusal
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.options import Options
from deployments.settings import Settings


@pytest.mark.parametrize(
    ("pages", "numbers"),
    [
        (None, [1, 2, 3, 4, 5]),
        ("1-2,5", [1, 2, 5]),
        ("5, 1 – 2", [1, 2, 5]),
        ("4-", [4, 5]),
        ("1-4,2-3,3", [1, 2, 3, 4]),
        ("4-999999999", [4, 5]),
    ],
)
def test_pages_come_once_each_in_the_order_of_the_file(pages, numbers):
    assert Options(pages=pages).page_numbers(5) == numbers


@pytest.mark.parametrize("pages", ["", "0", "3-1", "1-0", "-2", "1,,2", "one", "1.5", "1-2-3"])
def test_a_malformed_range_is_refused(pages):
    with pytest.raises(ValidationError):
        Options(pages=pages)


@pytest.mark.parametrize("options", [Options(mode="block"), Options(mode="layout")])
def test_a_model_refuses_what_it_cannot_do(options):
    with pytest.raises(Refusal, match="granite-docling"):
        GRANITE_DOCLING.check(options)


def test_a_config_overrides_the_models_vllm_arguments_and_results_name_the_weights_it_chose():
    settings = Settings(vllm={"model": "weights/int8", "speculative_config": None})
    assert (settings.vllm_arguments["speculative_config"], settings.vllm_arguments["max_model_len"]) == (None, 18000)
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
