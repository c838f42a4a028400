"""Drafts on a real vLLM, through the linear-attention layers of a twin that writes at random."""

import asyncio
import gc
import inspect
from dataclasses import fields

import pytest
from vllm import AsyncEngineArgs, CompletionOutput, SamplingParams
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.outputs import DraftTokenIds
from vllm.v1.request import Request
from vllm.v1.worker.gpu_model_runner import GPUModelRunner

from bench.twin import twin_config
from deployments.core.chat import Delta, Message, Prompt, Sampling
from deployments.inference.drafts import hooks
from deployments.inference.engines.vllm import VllmEngine
from deployments.settings import Settings
from tests.real_vllm.holes import HOLE

QUESTIONS = ["one", "Read this page", "Another prompt!", "xyz 123"]
# The twin's odds are nearly even, and bfloat16 keeps its logits to about 0.004. A corrupted state moves them by 0.04.
ROUNDING = 0.016


def a_request(name, draft):
    return Request(name, [1], SamplingParams(extra_args={hooks.DRAFT_KEY: draft}), None)


def test_vllm_s_internals_are_where_the_hooks_expect_them():
    scheduler, runner = inspect.getsource(Scheduler), inspect.getsource(GPUModelRunner)
    attributes = ("requests", "num_spec_tokens", "vllm_config", "max_num_running_reqs", "max_num_scheduled_tokens")
    expected = {
        "engine arguments": set(hooks.engine_arguments(8)) <= {field.name for field in fields(AsyncEngineArgs)},
        "Scheduler.update_draft_token_ids": "def update_draft_token_ids(self, draft_token_ids" in scheduler,
        **{f"Scheduler.{name}": f"self.{name} =" in scheduler or f"self.{name}:" in scheduler for name in attributes},
        **{
            f"Request.{name}": hasattr(a_request("a", []), name)
            for name in ("output_token_ids", "spec_token_ids", "is_prefill_chunk", "sampling_params")
        },
        "DraftTokenIds": [field.name for field in fields(DraftTokenIds)] == ["req_ids", "draft_token_ids"],
        "the custom_class proposer": '"custom_class"' in runner,
        "-1 as padding": "clamp_(min=0)" in runner,
        "CompletionOutput.spec_decode_metrics": hasattr(CompletionOutput, "spec_decode_metrics"),
    }
    moved = [name for name, found in expected.items() if not found]
    assert not moved, f"vLLM has moved {moved}. Mend deployments/inference/drafts/hooks.py."


def test_each_request_is_offered_its_own_draft_which_is_freed_with_it(monkeypatch):
    def start(self):
        self.requests = {"a": a_request("a", [10, 11]), "b": a_request("b", [20, 21]), "c": a_request("c", [])}
        self.vllm_config = self.model_config = self.structured_output_manager = self
        self.is_hybrid, self.validate_tokens = False, lambda request, tokens: tokens
        self.num_spec_tokens = self.max_num_running_reqs = self.max_num_scheduled_tokens = 8

    monkeypatch.setattr(Scheduler, "__init__", start)
    scheduler = hooks.DraftingScheduler()
    scheduler.update_draft_token_ids(DraftTokenIds(["c", "b", "gone", "a"], [[], [], [], []]))
    assert [request.spec_token_ids for request in scheduler.requests.values()] == [[10, 11], [20, 21], []]
    del scheduler.requests["a"]
    gc.collect()
    assert len(scheduler._aligners) == 1


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    """Asks all the questions at once, each with its draft. With no drafts, it asks an engine that has them off."""
    [twin] = twin_config(tmp_path_factory.mktemp("twin"))["applications"]
    arguments, holey = hooks.engine_arguments, {"scheduler_cls": "tests.real_vllm.holes.HoleyScheduler"}

    async def start(drafts):
        return VllmEngine(Settings(**twin["args"], drafts=drafts))

    async def answer(engine, question, draft, **options):
        sampling = Sampling(max_tokens=80, ignore_eos=not options, skip_special_tokens=False)
        prompt = Prompt(None, (Message("user", (question,)),), sampling, alternatives=2, draft=draft, **options)
        deltas = [delta async for delta in engine.generate(prompt, *await engine.prepare([prompt]))]
        return Delta.joined(deltas).tokens, deltas[-1].accepted

    async def together(drafts, **options):
        engine = on if drafts else off
        pairs = zip(QUESTIONS, drafts or [""] * 4, strict=True)
        return await asyncio.gather(*(answer(engine, question, draft, **options) for question, draft in pairs))

    with pytest.MonkeyPatch.context() as patch, asyncio.Runner() as runner:
        for name, value in (twin["runtime_env"]["env_vars"] | {"VLLM_WORKER_MULTIPROC_METHOD": "spawn"}).items():
            patch.setenv(name, value)
        patch.setattr(hooks, "engine_arguments", lambda longest: arguments(longest) | holey)
        off, on = runner.run(start("off")), runner.run(start("text_layer"))
        yield lambda drafts=None, **options: runner.run(together(drafts, **options))
        off.shutdown()
        on.shutdown()


def agreeing(plain, drafted):
    """How many tokens are the same, and as likely. Two answers may part only where the model is torn."""
    for place, (ours, theirs) in enumerate(zip(plain, drafted, strict=True)):
        assert theirs.logprob == pytest.approx(ours.logprob, abs=ROUNDING), place
        if ours.text != theirs.text:
            assert ours.alternatives[0][1] - ours.alternatives[1][1] < ROUNDING, place
            return place
    return len(plain)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda place, token: HOLE if place % 11 in (0, 1, 10) else token,
        lambda place, token: HOLE if place == 0 else "~" if place % 7 == 0 else token,
        lambda place, token: token if place % 20 < 17 else "",
    ],
    ids=["steps with no draft", "wrong tokens", "gaps to find the place after"],
)
def test_its_own_answer_with_holes_in_it_changes_no_token(ask, spoil):
    plain, undrafted = ([tokens for tokens, _ in answers] for answers in (ask(), ask([""] * 4)))
    drafted = ask(["".join(spoil(place, token.text) for place, token in enumerate(tokens)) for tokens in undrafted])

    assert sum(accepted for _, accepted in drafted) > 100
    assert sum(agreeing(ours, theirs) for ours, (theirs, _) in zip(undrafted, drafted, strict=True)) > 200
    assert sum(agreeing(ours, theirs) for ours, (theirs, _) in zip(plain, drafted, strict=True)) > 40


def test_a_schema_holds_against_a_draft(ask):
    answers = ask(['"maybe"', '"yes" and more', "", '"no"'], json_schema='{"enum": ["yes", "no"]}')
    assert {"".join(token.text for token in tokens[:-1]) for tokens, _ in answers} <= {'"yes"', '"no"'}
