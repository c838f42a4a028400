import asyncio
from contextlib import aclosing, suppress
from typing import Any

from cachetools import TTLCache
from pydantic import BaseModel

from deployments.document.assembly import assemble
from deployments.errors import Refusal
from deployments.export import FORMATS, FormatName
from deployments.export.format import Format
from deployments.options import Options
from deployments.rasterizer.pdf import unlocked
from deployments.results import Document, Page
from serve_app.files.spool import Data, sha256_of
from serve_app.jobs.admission import JobAdmission
from serve_app.jobs.idempotency import Idempotency
from serve_app.jobs.records import Job, Records
from serve_app.jobs.runner import Runner
from serve_app.jobs.store import Store
from serve_app.jobs.webhooks import Webhooks
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.office import check_request
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

_PREVIEW_DPI = 144
# Someone who scrolls through a job asks for page after page, so its file stays loaded for a while.
_PREVIEWED_FILES, _PREVIEWED_TTL_S = 4, 60


class Jobs:
    def __init__(self, pipeline: Pipeline, store: Store) -> None:
        self.records = Records(store)
        self.webhooks = Webhooks(self.records, pipeline.settings.allowed_hosts)
        self.runner = Runner(pipeline, self.records, self.webhooks)
        self._pipeline = pipeline
        self._admission, self._idempotency = JobAdmission(pipeline.settings, self.records), Idempotency(self.records)
        self._previewed: TTLCache[str, Upload] = TTLCache(_PREVIEWED_FILES, _PREVIEWED_TTL_S)

    async def check_room(self, caller: Caller, idempotency_key: str | None = None) -> None:
        """Before a file is taken. A request that is sent again needs no room."""
        if not (idempotency_key and await self._idempotency.was_used(caller.key, idempotency_key)):
            await self._admission.check_room(caller.key)

    async def submit(
        self,
        data: Data,
        options: Options,
        caller: Caller,
        password: str | None,
        format: FormatName,
        *,
        name: str | None = None,
        webhook: str | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        if webhook:
            self.webhooks.check(webhook, caller.key)
        asked: dict[str, Any] = {"format": format, "name": name, "webhook": webhook}
        if idempotency_key:
            request = asked | options.model_dump(exclude_defaults=True) | {"password": password}
            asked["id"] = await self._idempotency.job_id(caller.key, idempotency_key, data, request)
            if earlier := await self._idempotency.earlier_job(caller.key, idempotency_key, asked["id"]):
                return earlier
        upload = await self._pipeline.accept(data, options, caller, password)
        check_request(upload.file, FORMATS[format].options(options), prompt=None)
        if upload.file.is_locked:  # So that the password need not be stored.
            data = await self._pipeline.transform_pdf(upload, unlocked)
        job = Job(
            owner=caller.key,
            options=upload.options,
            model=self._pipeline.reader.id,
            page_count=upload.file.page_count,
            sha256=upload.sha256,
            **asked,
        )
        await self._admission.add(job, data, may_be_shared=bool(idempotency_key))
        if idempotency_key:
            await self._idempotency.remember(idempotency_key, job)
        self.runner.wake()
        return job

    async def attach(self, job: Job, api: str, request: BaseModel) -> None:
        """Keeps what another API must remember of a new job. Failing that, nobody will learn its id, so it goes."""
        try:
            await self.records.attach(job, api, request)
        except BaseException:
            with suppress(Refusal):  # It will expire.
                await self.delete(job)
            raise

    async def retry(self, id: str, caller: Caller) -> None:
        job, state, end = await self.records.find(id, caller)
        if not end:
            raise Refusal("not_ready", f"The job is {state}. Its failed pages can be read again once it has ended.")
        await self.check_room(caller)
        await self.records.reopen(job, end)
        self.runner.wake()

    async def result(self, job: Job, format: Format, changes: dict[str, Any]) -> tuple[Document, bytes]:
        """The document of a job that is done, and the same exported, with `changes` to its `Presentation`."""
        pages = await self.records.pages(job)
        upload = await self.runner.load(job, job.options) if format.needs_source or format.needs_lines else None
        if upload and format.needs_lines:
            pages = await self._with_lines(job, upload, pages)
        options = format.options(job.options).model_copy(update=changes)
        sha256 = job.sha256 or (await sha256_of(await self.records.store.data("jobs", job.id))).hex()
        document = await asyncio.to_thread(
            assemble, pages, options, model=job.model, page_count=job.page_count, sha256=sha256
        )
        return document, await self._pipeline.export(document, format, upload)

    async def _with_lines(self, job: Job, upload: Upload, pages: list[Page]) -> list[Page]:
        """For pages that were read without them. Each is saved at once, in case the caller gives up."""
        by_number = {page.number: page for page in pages}
        lacking = [page for page in pages if page.lines is None and page.has_ocr_text and not page.error]
        async with aclosing(self._pipeline.with_lines(upload, lacking)) as results:
            async for page in results:
                if page.lines is not None:
                    await self.records.save(job, page)
                by_number[page.number] = page
        return list(by_number.values())

    async def preview(self, job: Job, number: int) -> bytes:
        options = Options(pages=str(number), dpi=_PREVIEW_DPI)
        upload = self._previewed.get(job.id) or await self.runner.load(job, options)
        self._previewed[job.id] = upload
        return await self._pipeline.preview(upload, number)

    async def delete(self, job: Job) -> None:
        self.runner.cancel(job)
        self._previewed.pop(job.id, None)
        await self.records.erase(job)

    async def sweep(self) -> None:
        self._previewed.expire()
        await self.records.store.sweep("jobs", self.records.look_up)
        await self.records.catalog.refresh()
        await self._idempotency.sweep()
