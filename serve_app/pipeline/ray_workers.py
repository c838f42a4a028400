"""`Workers` on Ray: Serve's handles, the object store, and Ray's errors put in the pipeline's terms."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray
from ray.exceptions import ActorUnavailableError, RayError, RayTaskError
from ray.serve.exceptions import DeploymentUnavailableError, RayServeException
from ray.serve.handle import DeploymentHandle, DeploymentResponse

from deployments.core.chat import Delta, Prompt
from deployments.core.reader import PageRequest
from deployments.core.source_file import SourceFile
from deployments.core.watchdog import native_work
from deployments.embedded.post_pass import PostPassRequest
from deployments.embedded.pre_pass import PrePass, PrePassRequest
from deployments.errors import Refusal
from deployments.native.conversion import Converted
from deployments.native.file import NativePage
from deployments.options import Options
from deployments.rasterizer.deployment import DocumentKey, RenderRequest
from deployments.rasterizer.file import FileInfo
from deployments.results import Block, Page
from deployments.settings import Settings
from serve_app.files.spool import Data
from serve_app.pipeline.ray_readiness import readiness
from serve_app.pipeline.ray_store import put
from serve_app.pipeline.workers import PdfTransform, Readiness, Ref, ReplicaLost, Workers

_FAILED_START = "The service failed to start. Its log says why, and `sunray doctor` checks its machine."


@dataclass(frozen=True)
class RayWorkers(Workers):
    settings: Settings
    rasterizer: DeploymentHandle[Any]
    inference: DeploymentHandle[Any]  # Any `Reader`.
    embedded: DeploymentHandle[Any] | None  # Beside a model.

    async def store(self, data: Data) -> Ref:
        return await put(data)

    async def open(self, key: DocumentKey, data: Ref) -> FileInfo | Converted | Refusal:
        return await _result(self.rasterizer.open, key, data)

    @asynccontextmanager
    async def render(self, key: DocumentKey, data: Ref, request: RenderRequest) -> AsyncIterator[Ref]:
        with _call(self.rasterizer.render, key, data, request) as raster:
            if isinstance(raster, DeploymentResponse):
                await _wait_for(raster)
            yield raster

    async def native_page(self, key: DocumentKey, data: Ref, number: int, options: Options) -> NativePage:
        return await _result(self.rasterizer.native_page, key, data, number, options)

    async def pre_pass(self, raster: Ref, request: PrePassRequest) -> PrePass:
        assert self.embedded
        return await _result(self.embedded.pre_pass, raster, request)

    async def post_pass(self, raster: Ref, request: PostPassRequest, options: Options) -> Page:
        return await _result((self.embedded or self.inference).post_pass, raster, request, options)

    async def find_lines(self, raster: Ref, page: Page) -> tuple[Page, list[Block]]:
        return await _result(self.rasterizer.find_lines, raster, page)

    async def read(self, raster: Ref, request: PageRequest) -> Page:
        return await _result(self.inference.read, raster, request)

    async def chat(self, raster: Ref | None, prompt: Prompt) -> AsyncGenerator[Delta | Refusal]:
        with _call(self.inference.options(stream=True).chat, raster, prompt) as deltas:
            async for delta in deltas:
                yield delta

    async def crop_figures(self, raster: Ref, page: Page) -> Page:
        return await _result(self.rasterizer.crop_figures, raster, page)

    async def preview(self, raster: Ref) -> bytes:
        return await _result(self.rasterizer.preview, raster)

    async def transform_pdf(self, key: DocumentKey, data: Ref, transform: PdfTransform) -> bytes:
        """Runs in a process of its own, since it would hold up a rasterizer for too long."""
        limits = self.settings.max_image_pixels, self.settings.page_timeout_s
        task = _transform_pdf.remote(data, key.password, transform, *limits)
        try:
            result = await task
        except RayError:
            raise Refusal("engine_failed", "The PDF could not be written: that crashed, or took too long.") from None
        except asyncio.CancelledError:
            ray.cancel(task, force=True)
            raise
        if isinstance(result, Refusal):
            raise result
        return result

    async def readiness(self) -> Readiness:
        return await readiness(self.settings)


@ray.remote(num_cpus=0, max_retries=1)
def _transform_pdf(
    data: NDArray[np.uint8], password: str | None, transform: PdfTransform, max_pixels: int, seconds: float
) -> bytes | Refusal:
    """Its arguments are plain, since a new worker imports the module of each. A `DocumentKey` would bring in Serve."""
    with native_work(seconds):
        try:
            return transform(SourceFile(data.data, password, max_pixels))
        except Refusal as refusal:
            return refusal


async def _wait_for(response: DeploymentResponse[Any]) -> None:
    """Without fetching its value, for which Serve has no public way.

    Were it passed on and then lost with its node, Serve would blame the next replica, and try others without end.
    """
    outcome = Future[object]()
    outcome.set_running_or_notify_cancel()
    (await response._fetch_future_result_async()).add_done_callback(outcome.set_result)
    if isinstance(error := await asyncio.wrap_future(outcome), ActorUnavailableError):
        raise error


async def _result(method: Any, *arguments: Any) -> Any:
    with _call(method, *arguments) as response:
        return await response


@contextmanager
def _call(method: Any, *arguments: Any) -> Iterator[Any]:
    """Starts a call on a handle, and cancels it if the caller is cancelled or closed."""
    with _our_errors():
        response = method.remote(*arguments)
        try:
            yield response
        except (asyncio.CancelledError, GeneratorExit):
            response.cancel()
            raise


@contextmanager
def _our_errors() -> Iterator[None]:
    try:
        yield
    except (RayError, RayServeException) as error:
        cause = _root_cause(error)
        if isinstance(cause, DeploymentUnavailableError):
            raise Refusal("unavailable", _FAILED_START) from None
        if isinstance(cause, RayError):
            raise ReplicaLost(type(cause).__name__) from None
        raise cause from None


def _root_cause(error: BaseException) -> BaseException:
    """Ray wraps an exception once for each process that it leaves, and Serve wraps the death of an earlier stage."""
    if isinstance(error, RayServeException) and error.__cause__:
        return _root_cause(error.__cause__)
    return _root_cause(error.cause) if isinstance(error, RayTaskError) else error
