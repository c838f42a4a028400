"""Prompts are prepared together and answered apart, so a batch is no barrier."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from contextvars import Context
from typing import Any

from deployments.core.chat import Delta, Prompt, Token
from deployments.core.metrics import metrics
from deployments.inference.engines.engine import Answer, Engine, Interrupted

_LOOP_CHECK_INTERVAL = 128  # In characters. A check takes time by the answer's length.


class Generation:
    """One prepared prompt, answered only while someone is waiting."""

    def __init__(self, engine: Engine, prompt: Prompt, prepared: Any) -> None:
        self._engine, self._prompt, self._prepared = engine, prompt, prepared
        self._task: asyncio.Task[Answer] | None = None
        self._waiting = 0

    async def stream(self) -> AsyncGenerator[Delta]:
        """Generates an answer for this caller alone, as it is written."""
        tokens = 0
        try:
            async with aclosing(self._engine.generate(self._prompt, self._prepared)) as deltas:
                started = time.monotonic()
                async for delta in deltas:
                    tokens += len(delta.tokens)
                    if delta.finish:
                        metrics().stages.observe(time.monotonic() - started, {"stage": "generate"})
                        metrics().count_tokens("prompt", delta.prompt_tokens)
                        metrics().count_draft(delta.drafted, delta.accepted)
                    yield delta
        finally:
            metrics().count_tokens("generated", tokens)

    async def answer(self) -> Answer:
        """The one answer that all callers share."""
        # In a context of its own, or Ray would count it as the first caller's work and cancel it with that.
        task = self._task = self._task or asyncio.create_task(self._collect_with_one_retry(), context=Context())
        self._waiting += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting -= 1
            if not self._waiting and task.cancel():
                self._task = None

    async def _collect_with_one_retry(self) -> Answer:
        with suppress(Interrupted):
            return await self._collect()
        return await self._collect()

    async def _collect(self) -> Answer:
        is_looping = self._prompt.is_looping or (lambda _: False)
        text, checked, finish = "", 0, None
        tokens: list[Token] = []
        async with aclosing(self.stream()) as deltas:
            async for delta in deltas:
                text, finish = text + delta.text, delta.finish
                tokens += delta.tokens
                if finish or len(text) >= checked + _LOOP_CHECK_INTERVAL:
                    checked = len(text)
                    if is_looping(text):
                        metrics().loops.inc()
                        return Answer.of(text, tokens, cut_off=finish != "stop", looped=True)
        return Answer.of(text, tokens, cut_off=finish == "length", looped=False)


async def prepare_batch(engine: Engine, prompts: list[Prompt]) -> list[Generation | Exception]:
    """For each prompt, its generation or the reason that it has none. Equal prompts share one."""
    distinct = list(dict.fromkeys(prompts))
    outcomes = dict(zip(distinct, await _prepare(engine, distinct), strict=True))
    return [outcomes[prompt] for prompt in prompts]


async def _prepare(engine: Engine, prompts: list[Prompt]) -> list[Generation | Exception]:
    try:
        inputs = await engine.prepare(prompts)
    except Exception as error:
        if len(prompts) == 1:
            return [error]
        # The error does not say whose it is, so find that out one prompt at a time.
        return [outcome for prompt in prompts for outcome in await _prepare(engine, [prompt])]
    return [Generation(engine, prompt, prepared) for prompt, prepared in zip(prompts, inputs, strict=True)]
