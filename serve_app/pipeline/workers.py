"""The deployments, as the pipeline calls them. `ray_workers.py` implements this on Serve's handles."""

from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from deployments.core.chat import Delta, Prompt
from deployments.core.reader import PageRequest
from deployments.core.source_file import SourceFile
from deployments.embedded.post_pass import PostPassRequest
from deployments.embedded.pre_pass import PrePass, PrePassRequest
from deployments.errors import Refusal
from deployments.native.conversion import Converted
from deployments.native.file import NativePage
from deployments.options import Options
from deployments.rasterizer.deployment import DocumentKey, RenderRequest
from deployments.rasterizer.file import FileInfo
from deployments.results import Block, Page
from serve_app.files.spool import Data

Ref = Any  # Stands for a file or a raster that stays in the object store.
PdfTransform = Callable[[SourceFile], bytes]
SelfTest = Literal["passed", "failed", "off"]


class ReplicaLost(Exception):
    """A process died under the call, so it may be worth trying again."""


@dataclass(frozen=True)
class Readiness:
    ready: bool
    readers: int  # The replicas of Inference that are running.
    self_test: SelfTest | None  # None while none is.
    warnings: list[str] = field(default_factory=list)


class Workers(Protocol):
    async def store(self, data: Data) -> Ref: ...

    async def open(self, key: DocumentKey, data: Ref) -> FileInfo | Converted | Refusal: ...

    def render(self, key: DocumentKey, data: Ref, request: RenderRequest) -> AbstractAsyncContextManager[Ref]:
        """Gives the raster's reference, perhaps before it is drawn. Being cancelled within cancels the drawing."""

    async def native_page(self, key: DocumentKey, data: Ref, number: int, options: Options) -> NativePage: ...

    async def pre_pass(self, raster: Ref, request: PrePassRequest) -> PrePass: ...

    async def post_pass(self, raster: Ref, request: PostPassRequest, options: Options) -> Page: ...

    async def find_lines(self, raster: Ref, page: Page) -> tuple[Page, list[Block]]: ...

    async def read(self, raster: Ref, request: PageRequest) -> Page: ...

    def chat(self, raster: Ref | None, prompt: Prompt) -> AsyncGenerator[Delta | Refusal]: ...

    async def crop_figures(self, raster: Ref, page: Page) -> Page: ...

    async def preview(self, raster: Ref) -> bytes: ...

    async def transform_pdf(self, key: DocumentKey, data: Ref, transform: PdfTransform) -> bytes: ...

    async def readiness(self) -> Readiness: ...
