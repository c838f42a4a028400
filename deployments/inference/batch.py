"""Prompts are prepared together and answered apart, so a batch is no barrier."""

import asyncio
from contextvars import Context
from typing import Any

from deployments.inference.engines import Answer, Engine, Prompt


class Generation:
    """One answer, generated only while someone is waiting for it."""

    def __init__(self, engine: Engine, prompt: Prompt, prepared: Any) -> None:
        # In a context of its own, or Ray would count it as the first caller's work and cancel it with that.
        self._start = lambda: asyncio.create_task(engine.generate(prompt, prepared), context=Context())
        self._task: asyncio.Task[Answer] | None = None
        self._waiting = 0

    async def answer(self) -> Answer:
        task = self._task = self._task or self._start()
        self._waiting += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting -= 1
            if not self._waiting and task.cancel():
                self._task = None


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
