"""On a GPU, vLLM plans a step while the last one runs. Its CPU build never does, so here dice play the model."""

import random
from collections import defaultdict, deque

import numpy as np
import pytest
import torch
from vllm import EngineArgs, SamplingParams
from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.kv_cache_interface import FullAttentionSpec, KVCacheConfig, KVCacheGroupSpec
from vllm.v1.outputs import LogprobsLists, ModelRunnerOutput
from vllm.v1.request import Request, RequestStatus
from vllm.v1.structured_output import StructuredOutputManager

from bench.twin import twin_config
from deployments.inference.arguments import vllm_arguments
from deployments.inference.engines.scheduler import quiet_scheduler
from deployments.settings import Settings

BLOCK, BLOCKS = 16, 40  # Too few for four long answers, so some are preempted.


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    [twin] = twin_config(tmp_path_factory.mktemp("twin"))["applications"]
    del twin["args"]["vllm"]["speculative_config"]  # Which brings back Surya's multi-token prediction.
    twin["args"]["vllm"] |= {"max_num_seqs": 4, "max_model_len": 2048}
    config = EngineArgs(**vllm_arguments(Settings(**twin["args"]))).create_engine_config()
    config.scheduler_config.async_scheduling = True
    config.cache_config.num_gpu_blocks = BLOCKS
    return config


def start(config):
    spec = FullAttentionSpec(block_size=BLOCK, num_kv_heads=1, head_size=1, dtype=torch.float32)
    return quiet_scheduler(
        config,
        kv_cache_config=KVCacheConfig(BLOCKS, [], [KVCacheGroupSpec(["layer"], spec)]),
        structured_output_manager=StructuredOutputManager(config),
        block_size=BLOCK,
        log_stats=True,
    )


def run_model(scheduler, plan, dice):
    """Random tokens, and a random share of each draft accepted. A token's logprob is its id, negated."""
    names, rows = list(plan.num_scheduled_tokens), []
    for name in names:
        accepted = dice.randint(0, len(plan.scheduled_spec_decode_tokens.get(name, ())))
        rows.append([] if scheduler.requests[name].is_prefill_chunk else dice.choices(range(50), k=accepted + 1))
    ids = np.array([token for row in rows for token in row]).reshape(-1, 1)
    logprobs = LogprobsLists(ids, -1.0 * ids, np.ones(len(ids)), [0, *np.cumsum([*map(len, rows)])])
    return ModelRunnerOutput(names, {name: index for index, name in enumerate(names)}, rows, logprobs)


def serve(scheduler, requests, dice):
    """The engine's loop, with two steps in flight. Requests come at random, and a few of their callers hang up."""
    coming, flying, reports = deque(requests), deque(), []
    for steps in range(10_000):
        if not (coming or flying or scheduler.has_requests()):
            return reports, steps
        if coming and dice.random() < 0.1:
            scheduler.add_request(coming.popleft())
        if scheduler.requests and dice.random() < 0.005:
            scheduler.finish_requests(dice.choice(list(scheduler.requests)), RequestStatus.FINISHED_ABORTED)
        if planned := scheduler.has_requests():
            plan = scheduler.schedule()
            flying.append((plan, run_model(scheduler, plan, dice)))
        if len(flying) == 2 or (flying and not planned):
            reports += scheduler.update_from_output(*flying.popleft()).values()
    pytest.fail("The scheduler never came to rest.")


@pytest.mark.parametrize("seed", range(5))
def test_every_token_is_reported_once_and_in_order_through_drafts_preemptions_and_hang_ups(config, seed):
    dice, scheduler = random.Random(seed), start(config)
    samplings = [SamplingParams(max_tokens=dice.randint(1, 400), logprobs=0) for _ in range(30)]
    requests = [
        Request(str(number), [1] * dice.randint(1, 100), sampling, None, priority=dice.randint(0, 9))
        for number, sampling in enumerate(samplings)
    ]
    reports, steps = serve(scheduler, requests, dice)

    tokens, logprobs, ended = defaultdict(list), defaultdict(list), set()
    for output in (output for report in reports for output in report.outputs):
        assert output.request_id not in ended
        tokens[output.request_id] += output.new_token_ids
        logprobs[output.request_id] += output.new_logprobs.logprobs[:, 0].tolist()
        if output.finished:
            ended.add(output.request_id)
    for request in requests:
        name = request.request_id
        assert tokens[name] == list(request.output_token_ids) == [-logprob for logprob in logprobs[name]]
        if request.status != RequestStatus.FINISHED_ABORTED:
            assert name in ended
            assert len(tokens[name]) == request.max_tokens

    assert isinstance(scheduler, AsyncScheduler)
    assert len(reports) < steps / 3
    assert reports[-1].scheduler_stats.num_running_reqs == 0
    assert any(report.scheduler_stats.spec_decoding_stats for report in reports)
    assert any(request.num_preemptions for request in requests)
    assert len(ended) < len(requests)
