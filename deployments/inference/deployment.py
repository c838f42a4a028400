import asyncio
import dataclasses
import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

from ray import serve

from deployments.core.metrics import metrics
from deployments.core.page_result import Reading, failed_page, turned_back
from deployments.core.raster import Raster
from deployments.errors import Refusal
from deployments.inference import prompting, self_test
from deployments.inference.batch import Generation, prepare_batch
from deployments.inference.checks import cross_check
from deployments.inference.engines import Answer, Engine, Piece, Prompt
from deployments.inference.engines.remote import server_problem
from deployments.inference.flags import flag_failed_self_test
from deployments.inference.models import MODELS
from deployments.options import Options
from deployments.results import Page
from deployments.settings import Batching, Settings

logger = logging.getLogger("ray.serve")

EngineFactory = Callable[[Settings], Engine]


class Inference:
    """Reads pages with a vision-language model. Serve sends it none until the constructor's self-test is over."""

    async def __init__(self, settings: Settings, make_engine: EngineFactory) -> None:  # type: ignore[misc]
        self._settings = settings
        self._model = MODELS[settings.model]
        if settings.remote and (problem := await server_problem(settings, 10)):
            raise RuntimeError(problem)
        self._engine = make_engine(settings)
        self._failed_self_test: object = None
        await (self._try_engine() if settings.self_test == "off" else self._self_test())

    async def reconfigure(self, user_config: dict[str, Any]) -> None:
        """Serve calls this after the constructor, and again whenever the config's `user_config` changes."""
        batching = Batching(**self._settings.model_dump(include=set(Batching.model_fields)) | user_config)
        self._batch.set_max_batch_size(batching.max_batch_size)  # type: ignore[attr-defined]
        self._batch.set_batch_wait_timeout_s(batching.batch_wait_timeout_s)  # type: ignore[attr-defined]

    async def read(self, raster: Raster, options: Options, since: int, turns: int, guess: Page | None) -> Page:
        """`since` is as in `Prompt`. The page lies `turns` quarters clockwise from upright. `guess` is drafted from."""
        try:
            async with self._deadline():
                upright = await _upright(raster, turns)
                write = self._model.write_draft
                draft = await asyncio.to_thread(write, guess) if guess and guess.blocks and write else ""
                reading = await prompting.read(self._model, upright, options, partial(self._ask, since), draft)
            if self._settings.cross_check and options.wants_blocks_read:
                reading.warnings += await asyncio.to_thread(cross_check, reading.blocks, upright, turns)
            return self._page(turned_back(reading, upright.size, turns), raster)
        except Exception as error:
            return failed_page(raster.number, raster.size, self._settings.served_name, error)

    async def reply(self, raster: Raster, prompt: str, since: int, turns: int) -> Page:
        """A page with no blocks, whose `markdown` is whatever the model wrote."""
        try:
            async with self._deadline():
                upright = await _upright(raster, turns)
                text, warnings = await prompting.reply(self._model, upright, prompt, partial(self._ask, since))
        except Exception as error:
            return failed_page(raster.number, raster.size, self._settings.served_name, error)
        return self._page(Reading(warnings=warnings), raster).model_copy(update={"markdown": text})

    async def chat(self, raster: Raster | None, prompt: Prompt) -> AsyncIterator[Piece | Refusal]:
        """The model as it is, with no watch kept over it. The last thing sent may be why it failed."""
        end = asyncio.get_running_loop().time() + self._settings.page_timeout_s
        try:
            async with self._deadline(end):
                generation = await self._prepare(dataclasses.replace(prompt, pixels=raster.pixels if raster else None))
            async with aclosing(generation.stream()) as pieces:
                held: list[Piece] = []
                while not (held and held[-1].finish):
                    async with self._deadline(end):  # Not around the `yield`, which runs the caller's code.
                        piece = await anext(pieces)
                    if prompt.live and not piece.finish:
                        yield piece
                    else:
                        held.append(piece)
            yield Piece.joined(held)
        except Refusal as refusal:
            yield refusal
        except Exception as error:
            await self.check_health()
            yield Refusal("engine_failed", str(error) or type(error).__name__)

    def _page(self, reading: Reading, raster: Raster) -> Page:
        if self._failed_self_test and not raster.blank:
            reading.warnings.insert(0, self_test.FAILED)
        return reading.page(raster, self._settings.served_name)

    async def _ask(self, since: int, prompt: Prompt) -> Answer:
        try:
            return await (await self._prepare(dataclasses.replace(prompt, since=since))).answer()
        except Exception:
            await self.check_health()
            raise

    async def _prepare(self, prompt: Prompt) -> Generation:
        generation = await self._batch(prompt)
        if isinstance(generation, Exception):
            raise generation
        return generation

    @serve.batch
    async def _batch(self, prompts: list[Prompt]) -> list[Generation | Exception]:
        metrics().batch_size.observe(len(prompts))
        with metrics().timed("prepare"):
            return await prepare_batch(self._engine, prompts)

    @asynccontextmanager
    async def _deadline(self, end: float | None = None) -> AsyncIterator[None]:
        """A late page fails alone, unless it is the engine that has hung."""
        seconds = self._settings.page_timeout_s
        try:
            async with asyncio.timeout_at(end) if end else asyncio.timeout(seconds):
                yield
        except TimeoutError:
            if not self._settings.remote:
                try:
                    await asyncio.wait_for(self._try_engine(), seconds)
                except Exception:
                    _end_replica("The engine has stopped answering.")
            raise TimeoutError(f"The model did not finish within {seconds:g} s (`page_timeout_s`).") from None

    async def _self_test(self) -> None:
        answer = await self._ask_unbatched(self_test.prompt(self._model))
        if not (failure := self_test.failure(self._model, answer)):
            logger.info("The model passed its self-test.")
        elif self._settings.self_test == "fail":
            raise RuntimeError(f"{failure} With `self_test: warn`, the service would start.")
        else:
            logger.error("%s Every page will carry a warning.", failure)
            self._failed_self_test = flag_failed_self_test()

    async def _try_engine(self) -> None:
        await self._ask_unbatched(self_test.prompt(self._model, max_tokens=4))

    async def _ask_unbatched(self, prompt: Prompt) -> Answer:
        [prepared] = await self._engine.prepare([prompt])
        return await Generation(self._engine, prompt, prepared).answer()

    async def check_health(self) -> None:
        try:
            await self._engine.check_health()
        except Exception:
            _end_replica("The engine has died.")

    def __del__(self) -> None:
        if hasattr(self, "_engine"):
            self._engine.shutdown()


async def _upright(raster: Raster, turns: int) -> Raster:
    return await asyncio.to_thread(raster.upright, turns) if turns else raster


def _end_replica(reason: str) -> None:
    """Serve would go on sending pages here until three health checks had failed. Ray ends the engine's processes."""
    logger.error("%s This replica ends, and its pages will be read again.", reason)
    os._exit(1)
