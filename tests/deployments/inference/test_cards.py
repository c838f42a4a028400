import pytest

from deployments.inference.arguments import vllm_arguments
from deployments.inference.cards import DriverError, installed_cards
from deployments.settings import Settings
from serve_app.placement import Placement
from tests.cards import listing, with_nvidia_smi


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    def cards(says, status=0):
        monkeypatch.setenv("PATH", with_nvidia_smi(tmp_path, says, status))
        return [installed.card for installed in installed_cards()]

    return cards


@pytest.mark.parametrize(
    ("name", "settings", "sized"),
    [
        ("T4", {}, ("float16", 16, 4096)),
        ("L4", {}, ("bfloat16", 32, 8192)),
        ("H100", {}, ("bfloat16", 104, 16384)),
        ("B200", {}, ("bfloat16", 240, 32768)),
        ("T4", {"model": "ibm-granite/granite-docling-258M"}, ("float32", 16, 4096)),
        ("T4", {"gpus_per_replica": 0.25}, ("float16", 8, 2048)),
        ("H100", {"vllm": {"model": "weights/int8", "max_num_seqs": 5}}, (None, 5, 16384)),
        ("H100", {"vllm": {"enable_chunked_prefill": False}}, ("bfloat16", 104, None)),
    ],
)
def test_the_work_follows_the_card_and_the_pages_in_flight_follow_the_work(plug_in, name, settings, sized):
    [card], settings = plug_in(listing(name)), Settings(engine="vllm", **settings)
    arguments = vllm_arguments(settings, card)
    assert tuple(map(arguments.get, ("dtype", "max_num_seqs", "max_num_batched_tokens"))) == sized
    placement = Placement(settings.model_copy(update={"replicas": 1}), 16, 1, {}, card)
    assert placement.pages_in_flight >= placement.inference()["max_ongoing_requests"] > sized[1]


def test_a_card_that_states_no_memory_counts_as_a_small_one(plug_in):
    [card] = plug_in("0, GPU-0f00, 580.95.05, 12.1, [N/A], [N/A], NVIDIA GB10\n")
    assert card.batch_limits(1)["max_num_seqs"] == 32


def test_a_broken_driver_is_quoted(plug_in):
    with pytest.raises(DriverError, match="Driver/library version mismatch"):
        plug_in("Failed to initialize NVML: Driver/library version mismatch\n", 18)


@pytest.mark.parametrize(
    ("settings", "caching"),
    [
        ({}, False),
        ({"drafts": "text_layer"}, False),
        ({"vllm": {"speculative_config": None}}, True),
        ({"vllm": {"enable_prefix_caching": True}}, True),
    ],
)
def test_prefix_caching_is_off_beside_speculation_unless_it_is_asked_for(settings, caching):
    assert vllm_arguments(Settings(**settings))["enable_prefix_caching"] is caching
