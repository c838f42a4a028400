"""Reading pages with a vision-language model, on any engine."""

import asyncio
import dataclasses
import logging
import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from deployments.core.annotations import annotate
from deployments.core.chat import Delta, Prompt
from deployments.core.page_result import PageResult, failed_page, rotated_back
from deployments.core.raster import Raster
from deployments.core.reader import PageRequest, Reader
from deployments.errors import Refusal
from deployments.inference import prompting, self_test
from deployments.inference.batch import Generation, prepare_batch
from deployments.inference.checks.cross_check import cross_check
from deployments.inference.engines.engine import Answer, Engine
from deployments.inference.figures import read_figures
from deployments.inference.models.catalog import model_of
from deployments.results import Notice, Page
from deployments.settings import Settings

logger = logging.getLogger("ray.serve")

_TURNED = Notice(
    code="no_place", message="The page was turned upright, so any boxes in the answer are of it as turned."
)
_PROBE_TOKENS = 4  # Enough to show that the engine answers.


class ModelReader(Reader):
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings, self._engine = settings, engine
        self._model = model_of(settings)
        self.failed_self_test = False

    async def start(self) -> None:
        if self._settings.self_test == "off":
            await self._probe_engine()
        else:
            answer = await self._ask_unbatched(self_test.prompt(self._model))
            self.failed_self_test = not self_test.passes(self._model, answer, self._settings)

    async def read(self, raster: Raster, request: PageRequest) -> Page:
        try:
            if request.prompt is not None:
                return await self._reply(raster, request, request.prompt)
            async with self._deadline():
                upright = await _upright(raster)
                draft = await self._draft(request.draft_source)
                ask = partial(self._ask, request.priority)
                result = await prompting.read(self._model, upright, request.options, ask, draft)
                if request.options.wants_blocks_read:
                    await read_figures(self._model, upright, result, ask, self._settings.cross_check)
            if self._settings.cross_check and request.options.wants_blocks_read and not raster.blank:
                result = await asyncio.to_thread(cross_check, result, upright, raster.rotation)
            return annotate(self._page(rotated_back(result, upright.size, raster.rotation), raster), raster)
        except Exception as error:
            return failed_page(raster.number, raster.size, self._settings.served_name, error)

    async def _reply(self, raster: Raster, request: PageRequest, prompt: str) -> Page:
        async with self._deadline():
            upright = await _upright(raster)
            text, notices = await prompting.reply(self._model, upright, prompt, partial(self._ask, request.priority))
        return self._page(PageResult(notices=notices + [_TURNED] * bool(raster.rotation)), raster).replace(answer=text)

    async def chat(self, raster: Raster | None, prompt: Prompt) -> AsyncGenerator[Delta | Refusal]:
        """The model's bare answer, with no checks. If it fails, the last item is the reason."""
        end = asyncio.get_running_loop().time() + self._settings.page_timeout_s
        try:
            async with self._deadline(end):
                generation = await self._prepare(dataclasses.replace(prompt, pixels=raster.pixels if raster else None))
            async with aclosing(generation.stream()) as deltas:
                unsent: list[Delta] = []
                while not (unsent and unsent[-1].finish):
                    async with self._deadline(end):  # Not around the `yield`, which runs the caller's code.
                        delta = await anext(deltas)
                    if prompt.live and not delta.finish:
                        yield delta
                    else:
                        unsent.append(delta)
            yield Delta.joined(unsent)
        except Refusal as refusal:
            yield refusal
        except Exception as error:
            await self.check_health()
            yield Refusal("engine_failed", str(error) or type(error).__name__)

    async def check_health(self) -> None:
        try:
            await self._engine.check_health()
        except Exception:
            _end_replica("The engine has died.")

    async def _draft(self, source: Page | None) -> str:
        if source and source.blocks and self._model.write_draft:
            return await asyncio.to_thread(self._model.write_draft, source)
        return ""

    def _page(self, result: PageResult, raster: Raster) -> Page:
        if self.failed_self_test and not raster.blank:
            result.notices.insert(0, self_test.FAILED)
        return result.page(raster, self._settings.served_name)

    async def _ask(self, priority: int, prompt: Prompt) -> Answer:
        try:
            generation = await self._prepare(dataclasses.replace(prompt, priority=priority))
            return await generation.answer()
        except Exception:
            await self.check_health()
            raise

    async def _prepare(self, prompt: Prompt) -> Generation:
        generation = await self._batch(prompt)
        if isinstance(generation, Exception):
            raise generation
        return generation

    async def _batch(self, prompt: Prompt) -> Generation | Exception:
        """A batch of one. The deployment overrides it with `@serve.batch`, which is also called with one item."""
        [generation] = await prepare_batch(self._engine, [prompt])
        return generation

    @asynccontextmanager
    async def _deadline(self, end: float | None = None) -> AsyncIterator[None]:
        """A late page fails alone, unless it is the engine that has hung."""
        seconds = self._settings.page_timeout_s
        try:
            async with asyncio.timeout_at(end) if end else asyncio.timeout(seconds):
                yield
        except TimeoutError:
            late = f"The model did not finish within {seconds:g} s (`page_timeout_s`)."
            if self._settings.remote:
                raise Refusal("unavailable", late) from None
            try:
                await asyncio.wait_for(self._probe_engine(), seconds)
            except Exception:
                _end_replica("The engine has stopped answering.")
            raise TimeoutError(late) from None

    async def _probe_engine(self) -> None:
        await self._ask_unbatched(self_test.prompt(self._model, _PROBE_TOKENS))

    async def _ask_unbatched(self, prompt: Prompt) -> Answer:
        [prepared] = await self._engine.prepare([prompt])
        return await Generation(self._engine, prompt, prepared).answer()


async def _upright(raster: Raster) -> Raster:
    return await asyncio.to_thread(raster.upright) if raster.rotation else raster


def _end_replica(reason: str) -> None:
    """Otherwise Serve would send pages here until three health checks had failed. Ray ends the engine's processes."""
    logger.error("%s This replica ends, and its pages will be read again.", reason)
    os._exit(1)
