"""One try at one page: Rasterizer, then Inference. The pixels pass between them by reference, never through here."""

import dataclasses
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import ray
from ray.serve.handle import DeploymentHandle

from deployments.core.reader import Reader
from deployments.core.sizing import Sizing
from deployments.embedded.pre_pass import Survey
from deployments.errors import Refusal
from deployments.inference.engines import Piece, Prompt
from deployments.inference.models.model import Model
from deployments.options import Drafts, Options
from deployments.rasterizer.deployment import Contents, Ticket
from deployments.results import FIGURES, Page

Call = TypeVar("Call", bound=Any)

_FOR_A_SCREEN = Sizing(dpi=144, min_pixels=1, max_pixels=2_000_000)


@dataclass(frozen=True)
class Upload:
    """A file that has been accepted, and what is wanted from it."""

    ticket: Ticket
    data: "ray.ObjectRef[Any]"
    options: Options
    is_pdf: bool
    is_locked: bool
    page_count: int
    numbers: list[int]
    prompt: str | None = None  # With a caller's own prompt, a page's `markdown` is the model's bare answer.


@dataclass(frozen=True)
class Stages:
    reader: Reader
    rasterizer: DeploymentHandle[Any]
    inference: DeploymentHandle[Any]
    embedded: DeploymentHandle[Any] | None = None  # Beside a prompted model.
    drafts: Drafts = "off"
    cross_check: bool = False

    async def open(self, ticket: Ticket, data: "ray.ObjectRef[Any]") -> Contents:
        contents = await _result(self.rasterizer.open.remote(ticket, data))
        if isinstance(contents, Refusal):
            raise contents
        return contents

    async def read(self, upload: Upload, number: int) -> Page:
        drafts = self.drafts if upload.options.mode == "page" and upload.prompt is None else "off"
        text = upload.options.text_layer == "auto" or drafts != "off"
        evidence = self.cross_check and upload.options.wants_blocks_read and upload.prompt is None
        with self._raster(upload, number, self.reader.sizing, text, evidence) as raster:
            page = await self._recognize(upload, raster, drafts)
            if upload.options.pictures and any(block.label in FIGURES for block in page.blocks):
                return await _result(self.rasterizer.illustrate.remote(raster, page))
            return page

    async def photograph(self, upload: Upload, number: int) -> bytes:
        with self._raster(upload, number, _FOR_A_SCREEN) as raster:
            return await _result(self.rasterizer.photograph.remote(raster))

    async def _recognize(self, upload: Upload, raster: Any, drafts: Drafts) -> Page:
        options, since = upload.options, time.time_ns()
        if not (self.embedded and isinstance(self.reader, Model)):
            return await _result(self.inference.read.remote(raster, options))
        survey, tables = Survey(), options.table_geometry and not self.reader.find_table_geometry
        if tables or options.wants_lines or options.auto_rotate or options.text_layer == "auto" or drafts != "off":
            survey = await _result(self.embedded.survey.remote(raster, options, tables, drafts))
        if upload.prompt is not None:
            return await _result(self.inference.reply.remote(raster, upload.prompt, since, survey.turns))
        if survey.final and survey.page:
            return survey.page
        page = await _result(self.inference.read.remote(raster, options, since, survey.turns, survey.guess))
        return survey.complete(page, tables)

    async def chat(self, upload: Upload | None, prompt: Prompt) -> AsyncGenerator[Piece]:
        as_sent = dataclasses.replace(self.reader.sizing, min_pixels=1, multiple=1)
        with (
            self._raster(upload, 1, as_sent) as raster,
            _cancelling(self.inference.options(stream=True).chat.remote(raster, prompt)) as pieces,
        ):
            async for piece in pieces:  # type: ignore[union-attr]
                if isinstance(piece, Refusal):
                    raise piece
                yield piece

    @contextmanager
    def _raster(
        self, upload: Upload | None, number: int, sizing: Sizing, text: bool = False, evidence: bool = False
    ) -> Iterator[Any]:
        if not upload:
            yield None
            return
        sizing = dataclasses.replace(sizing, dpi=upload.options.dpi or sizing.dpi)
        drawing = self.rasterizer.render.remote(upload.ticket, upload.data, number, sizing, text, evidence)
        with _cancelling(drawing) as raster:
            yield raster


async def _result(call: Any) -> Any:
    with _cancelling(call):
        return await call


@contextmanager
def _cancelling(call: Call) -> Iterator[Call]:
    try:
        yield call
    except Exception:
        raise
    except BaseException:  # The task was cancelled, or its generator closed.
        call.cancel()
        raise
