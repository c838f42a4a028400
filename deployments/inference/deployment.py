import logging
from collections.abc import Callable
from typing import Any

from PIL import Image
from ray import serve

from deployments.inference.batch import Generation, prepare_batch
from deployments.inference.engines import Answer, Engine, Prompt
from deployments.inference.models import MODELS
from deployments.inference.reading import failed_page
from deployments.options import Options
from deployments.rasterizer.raster import Pixels, Raster
from deployments.results import Page
from deployments.settings import Settings

logger = logging.getLogger("ray.serve")

EngineFactory = Callable[[dict[str, Any]], Engine]


class Inference:
    """Reads pages with a vision-language model. Serve sends it none until the constructor's warm-up is over."""

    async def __init__(self, settings: Settings, make_engine: EngineFactory) -> None:  # type: ignore[misc]
        self._model = MODELS[settings.model]
        self._name = settings.served_name
        self._engine = make_engine(settings.vllm_arguments)
        self._batch.set_max_batch_size(settings.max_batch_size)  # type: ignore[attr-defined]
        self._batch.set_batch_wait_timeout_s(settings.batch_wait_timeout_s)  # type: ignore[attr-defined]
        await self._warm_up()

    async def read(self, raster: Raster, options: Options) -> Page:
        try:
            reading = await self._model.read(raster, options, self._ask)
            return reading.page(raster, self._name)
        except Exception as error:
            logger.exception("Page %d failed.", raster.number)
            return failed_page(raster.number, raster.size, self._name, error)

    async def _ask(self, prompt: Prompt) -> Answer:
        generation = await self._batch(prompt)
        if isinstance(generation, Exception):
            raise generation
        return await generation.answer()

    @serve.batch
    async def _batch(self, prompts: list[Prompt]) -> list[Generation | Exception]:
        return await prepare_batch(self._engine, prompts)

    async def _warm_up(self) -> None:
        strip = Image.new("RGB", self._model.sizing.fit((512, 128)), "white")
        prompt = Prompt(Pixels.of(strip), self._model.page_prompt, max_tokens=4)
        [prepared] = await self._engine.prepare([prompt])
        await self._engine.generate(prompt, prepared)

    async def check_health(self) -> None:
        await self._engine.check_health()

    def __del__(self) -> None:
        if hasattr(self, "_engine"):
            self._engine.shutdown()
