"""The way of a document, whichever API it came by: accepted once, read a page at a time, assembled and exported."""

import asyncio
import dataclasses
import uuid
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import TypeVar

from deployments.core.chat import Delta, Prompt
from deployments.core.metrics import metrics
from deployments.core.page_result import failed_page
from deployments.core.reader import ReaderInfo
from deployments.core.source_file import as_bytes
from deployments.document.assembly import assemble, by_itself
from deployments.errors import Refusal
from deployments.export.format import Format
from deployments.options import Options
from deployments.rasterizer.deployment import DocumentKey
from deployments.rasterizer.file import FileInfo
from deployments.rasterizer.pdf import unlocked
from deployments.results import Document, Notice, Page
from deployments.settings import Settings
from serve_app.files.spool import Data, sha256_of, size_of
from serve_app.pipeline.admission import Admission
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.limiter import PageLimiter
from serve_app.pipeline.office import check_has_pixels, check_request
from serve_app.pipeline.retries import Fatal, Retries
from serve_app.pipeline.router import PageRouter, Upload
from serve_app.pipeline.trial_page import trial_page
from serve_app.pipeline.workers import PdfTransform, Readiness, Ref, ReplicaLost, Workers

T = TypeVar("T")

_LAST_WORD_S = 3  # For requests to send their answers, once their pages have been stopped.


class Pipeline:
    def __init__(self, settings: Settings, reader: ReaderInfo, workers: Workers, pages_in_flight: int) -> None:
        self.settings, self.reader = settings, reader
        self.admission = Admission(settings)
        self.limiter = PageLimiter(pages_in_flight)
        self._workers = workers
        self._router = PageRouter(settings, reader, workers)
        self._retries = Retries(settings.page_timeout_s)
        self._pdf_writers = asyncio.Semaphore(settings.max_pdf_writers)

    async def accept(
        self, data: Data, options: Options, caller: Caller, password: str | None = None, prompt: str | None = None
    ) -> Upload:
        """Raises `Refusal` for whatever can be known to be wrong before a page is read."""
        self.admission.check_size(size_of(data))
        self.reader.check(options)
        sha256 = (await sha256_of(data)).hex()
        key, stored, file = await self._open(DocumentKey(uuid.uuid4().hex, password, options.text_format), data)
        check_request(file, options, prompt)
        numbers = options.page_numbers(file.page_count, self.settings.max_pages)
        return Upload(caller, key, stored, file, self.settings.with_defaults(options), numbers, sha256, prompt)

    async def _open(self, key: DocumentKey, data: Data) -> tuple[DocumentKey, Ref, FileInfo]:
        """A file that needs a conversion gets it here, so that no replica has to repeat it."""
        stored = await self._workers.store(data)
        try:
            file = await self._retries.run(lambda: self._workers.open(key, stored), key.id)
        except Fatal as error:
            raise Refusal("damaged_file", f"The file cannot be opened. {error}") from None
        if isinstance(file, Refusal):
            raise file
        if isinstance(file, FileInfo):
            return dataclasses.replace(key, kind=file.kind), stored, file
        key, stored, info = await self._open(DocumentKey(key.id, None, kind=file.kind), file.data)
        return key, stored, dataclasses.replace(info, is_locked=file.was_locked, caveats=file.caveats)

    async def document(self, upload: Upload) -> Document:
        [document] = await self.documents(upload)
        return document

    async def documents(self, *uploads: Upload) -> list[Document]:
        documents = []
        async with aclosing(self.pages(*uploads)) as results:
            for upload in uploads:
                pages = [await anext(results) for _ in upload.numbers]
                whole = partial(assemble, model=self.reader.id, page_count=upload.file.page_count, sha256=upload.sha256)
                documents.append(await asyncio.to_thread(whole, pages, upload.options))
        return documents

    def pages(self, *uploads: Upload) -> AsyncGenerator[Page]:
        """One caller's pages in order, read side by side. Closing the generator stops those still being read."""
        work = [partial(self.read_page, upload, number) for upload in uploads for number in upload.numbers]
        return self.limiter.in_order(work, uploads[0].caller)

    async def read_page(self, upload: Upload, number: int) -> Page:
        """The caller must have been let in by the limiter."""
        try:
            with metrics().timed("page"):
                page = await self._tried(partial(self._router.read, upload, number), upload.key.id, upload.caller)
        except Exception as error:
            page = failed_page(number, (0, 0), self.reader.id, error)
        part = upload.file.part_with(number)
        if number == part.first_page:
            page = page.with_notices(*(Notice(code="unsure", message=caveat) for caveat in part.caveats))
        metrics().count_page(page, upload.caller.key)
        return by_itself(page.replace(attachment=part.name), upload.options)

    def with_lines(self, upload: Upload, pages: list[Page]) -> AsyncGenerator[Page]:
        """For pages that were read without them. One whose lines cannot be found comes back with a notice."""

        async def find(page: Page) -> Page:
            try:
                return await self._tried(partial(self._router.with_lines, upload, page), upload.key.id, upload.caller)
            except Exception as error:
                message = f"Its lines could not be found, so words may be misplaced: {error}"
                return page.with_notices(Notice(code="no_place", message=message))

        return self.limiter.in_order([partial(find, page) for page in pages], upload.caller)

    async def export(self, document: Document, format: Format, upload: Upload | None) -> bytes:
        """`upload` may be None unless the format `needs_source`."""
        if format.needs_source and upload:
            return await self.transform_pdf(upload, partial(format.write, document))
        return await asyncio.to_thread(format.write, document, None)

    async def transform_pdf(self, upload: Upload, transform: PdfTransform) -> bytes:
        check_has_pixels(upload.file, "`format=pdf`")
        async with self._pdf_writers:
            return await self._workers.transform_pdf(upload.key, upload.data, transform)

    async def unlocked(self, upload: Upload) -> bytes:
        """A file that reads as this locked one does, and needs no password."""
        transform = unlocked if upload.file.is_pdf else as_bytes  # An Office file was unlocked when it was converted.
        async with self._pdf_writers:
            return await self._workers.transform_pdf(upload.key, upload.data, transform)

    async def preview(self, upload: Upload, number: int) -> bytes:
        """A JPEG of a page, to be looked at."""
        async with self.limiter.one(upload.caller):
            try:
                return await self._tried(partial(self._router.preview, upload, number), upload.key.id, upload.caller)
            except Fatal as error:
                raise Refusal("damaged_file", f"The page cannot be drawn. {error}") from None

    async def chat(self, upload: Upload | None, prompt: Prompt, caller: Caller) -> AsyncGenerator[Delta]:
        """The model's bare answer about the upload's first page. Once any of it is sent, it cannot be tried again."""

        async def begin() -> tuple[Delta, AsyncGenerator[Delta]]:
            deltas = self._router.chat(upload, prompt)
            return await anext(deltas), deltas

        async with self.limiter.one(caller):
            try:
                first, rest = await self._tried(begin, upload.key.id if upload else uuid.uuid4().hex, caller)
                async with aclosing(rest):
                    yield first
                    async for delta in rest:
                        yield delta
            except Fatal as error:
                raise Refusal("engine_failed", str(error)) from None
            except ReplicaLost:
                raise Refusal("unavailable", "The replica was lost in the middle of its answer.") from None

    async def _tried(self, work: Callable[[], Awaitable[T]], document: str, caller: Caller) -> T:
        return await self._retries.run(work, document, partial(self.limiter.aside, caller))

    async def readiness(self) -> Readiness:
        readiness = await self._workers.readiness()
        return dataclasses.replace(readiness, ready=False) if self.admission.is_closed else readiness

    async def reader_fault(self, caller: Caller) -> str | None:
        """Why not even a simple page can be read, if it cannot."""
        try:
            upload = await self.accept(trial_page(), Options(), caller)
        except Refusal as refusal:
            return refusal.message
        async with self.limiter.one(caller):
            return (await self.read_page(upload, 1)).error

    async def drain(self, seconds: float) -> None:
        """Takes no more requests. The pages of any that is still open after `seconds` fail, and say why."""
        await self.admission.close(seconds)
        self._retries.stop()
        await self.admission.close(_LAST_WORD_S)
