"""How vLLM is made to schedule and report, on a twin that writes at random, with Surya's multi-token prediction."""

import asyncio
from contextlib import aclosing
from types import SimpleNamespace

import pytest
from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.metrics.loggers import StatLoggerBase

from bench.twin import twin_config
from deployments.core.chat import Delta, Message, Prompt, Sampling
from deployments.inference.engines import vllm
from deployments.inference.engines.scheduler import quiet_scheduler
from deployments.settings import Settings

REPORTS = []
IDLE = asyncio.Event()


class Recorder(StatLoggerBase):
    def __init__(self, vllm_config, engine_index=0):
        pass

    def record(self, scheduler_stats, iteration_stats, **_):
        (IDLE.clear if scheduler_stats.num_running_reqs else IDLE.set)()
        drafts = scheduler_stats.spec_decoding_stats
        REPORTS.append(
            SimpleNamespace(
                tokens=iteration_stats.num_generation_tokens if iteration_stats else 0,
                preempted=iteration_stats.num_preempted_reqs if iteration_stats else 0,
                drafted=drafts.num_draft_tokens if drafts else 0,
            )
        )

    def log_engine_initialized(self):
        pass


@pytest.fixture(scope="module")
def runner():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture(scope="module")
def engine(tmp_path_factory, runner):
    [twin] = twin_config(tmp_path_factory.mktemp("twin"))["applications"]
    del twin["args"]["vllm"]["speculative_config"]
    twin["args"]["vllm"] |= {"max_num_seqs": 2, "max_model_len": 2048, "num_gpu_blocks_override": 24}

    async def start():
        return vllm.VllmEngine(Settings(**twin["args"], scheduler="sunray"))

    with pytest.MonkeyPatch.context() as patch:
        for name, value in (twin["runtime_env"]["env_vars"] | {"VLLM_WORKER_MULTIPROC_METHOD": "spawn"}).items():
            patch.setenv(name, value)
        patch.setattr(vllm, "StatLogger", Recorder)
        engine = runner.run(start())
        yield engine
        engine.shutdown()


def prompt(tokens=150, stop=None, text="Read this page", **options):
    sampling = Sampling(max_tokens=tokens, stop=stop, ignore_eos=True, skip_special_tokens=False)
    return Prompt(None, (Message("user", (text,)),), sampling, **options)


@pytest.fixture
def ask(engine, runner):
    """The answers to prompts that are asked together, and then the engine's reports of their tokens."""

    async def answer(prompt):
        return Delta.joined([delta async for delta in engine.generate(prompt, *await engine.prepare([prompt]))])

    async def together(*prompts):
        REPORTS.clear()
        answers = await asyncio.gather(*map(answer, prompts))
        await asyncio.wait_for(IDLE.wait(), 30)
        return *answers, [report for report in REPORTS if report.tokens]

    return lambda *prompts: runner.run(together(*prompts))


def test_holding_back_changes_no_token_no_probability_and_no_count(ask):
    (held, few), (live, many) = ask(prompt()), ask(prompt(live=True))

    assert held == live
    assert len(few) <= 7 < 50 <= len(many)
    assert few[0].tokens == 1  # Or the time to the first token would be overstated.
    assert sum(report.tokens for report in few) == len(held.tokens) == 150
    assert sum(report.drafted for report in few) == sum(report.drafted for report in many) > 0


def test_an_answer_is_whole_beside_one_that_wants_alternatives_and_ends_sooner(ask):
    long, short, _ = ask(prompt(), prompt(20, alternatives=3))
    assert [len(token.alternatives) for token in (*long.tokens, *short.tokens)] == [0] * 150 + [3] * 20
    assert "".join(token.text for token in long.tokens) == long.text


def test_a_stop_string_is_not_held_back(ask):
    whole, _ = ask(prompt())
    stop = "".join(token.text for token in whole.tokens[3:8])
    stopped, reports = ask(prompt(stop=stop))
    assert (stopped.text, stopped.finish) == (whole.text.partition(stop)[0], "stop")
    assert max(report.tokens for report in reports) <= 3


def test_the_oldest_page_that_waits_goes_first(engine, runner):
    finished = []

    async def answer(prompt):
        async for _ in engine.generate(prompt, *await engine.prepare([prompt])):
            pass
        finished.append(prompt.priority)

    async def crowd():  # The first keeps one of the two places throughout.
        await asyncio.gather(*map(answer, [prompt(400, priority=1), prompt(100, priority=2), *late]))

    late = [prompt(4, priority=priority) for priority in (5, 3, 6, 4)]
    runner.run(crowd())
    assert finished == [2, 3, 4, 5, 6, 1]


def test_an_answer_that_is_preempted_for_room_loses_no_token(ask, engine):
    # Of the 23 usable blocks, each takes six for its recurrent state and five for its prompt, then wants another.
    length = 5 * engine._llm.vllm_config.cache_config.block_size - 50  # A block's size depends on the CPU.
    *answers, reports = ask(*(prompt(600, text=letter * length) for letter in "ab"))
    assert sum(report.preempted for report in reports) >= 1
    assert [(len(answer.tokens), answer.finish) for answer in answers] == [(600, "length")] * 2
    assert ["".join(token.text for token in answer.tokens) for answer in answers] == [a.text for a in answers]


def test_preemption_does_not_go_by_priority(engine):
    assert engine._llm.vllm_config.scheduler_config.policy == "fcfs"


def test_an_engine_whose_caller_hung_up_reports_that_it_is_idle(engine, runner):
    async def hang_up(prompt):
        async with aclosing(engine.generate(prompt, *await engine.prepare([prompt]))) as deltas:
            await anext(deltas)
            await anext(deltas)
            assert not IDLE.is_set()
        await asyncio.wait_for(IDLE.wait(), 30)

    runner.run(hang_up(prompt(2000)))


@pytest.mark.parametrize("ahead", [False, True])
def test_it_schedules_ahead_where_vllm_would(monkeypatch, ahead):
    for cls in (Scheduler, AsyncScheduler):
        monkeypatch.setattr(cls, "__init__", lambda self, vllm_config: None)
    config = SimpleNamespace(scheduler_config=SimpleNamespace(async_scheduling=ahead))
    assert isinstance(quiet_scheduler(vllm_config=config), AsyncScheduler) == ahead
