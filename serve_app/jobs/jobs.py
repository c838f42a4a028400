import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from functools import partial
from typing import Any

from cachetools import TTLCache
from pydantic import BaseModel

from deployments.document.assembly import assemble
from deployments.errors import Refusal
from deployments.export import FORMATS, FormatName
from deployments.export.format import Format
from deployments.options import Options
from deployments.results import Document, Page
from serve_app.files.spool import Data, sha256_of, size_of
from serve_app.jobs.admission import JobAdmission
from serve_app.jobs.idempotency import Claim, Idempotency
from serve_app.jobs.job import DamagedJob, Job
from serve_app.jobs.locks import Locks
from serve_app.jobs.records import Records
from serve_app.jobs.room import Room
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
        self.room = Room(store, pipeline.settings.max_store_mb)
        self._pipeline, self._locks = pipeline, Locks(pipeline, self.records)
        self.runner = Runner(pipeline, self.records, self.webhooks, self._locks)
        self._admission, self._idempotency = JobAdmission(pipeline.settings, self.records), Idempotency(self.records)
        self._previewed: TTLCache[str, Upload] = TTLCache(_PREVIEWED_FILES, _PREVIEWED_TTL_S)

    async def check_room(self, caller: Caller, size: int, idempotency_key: str | None) -> None:
        """Before a file is taken. A request that is sent again needs no room."""
        if not (idempotency_key and await self._idempotency.was_used(caller.key, idempotency_key)):
            await self._admission.check_room(caller.key)
            await self.room.check(size)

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
        attached: Mapping[str, BaseModel] = {},
    ) -> Job:
        """`attached` has what a foreign API must remember of the request, under that API's name."""
        if webhook:
            self.webhooks.check(webhook, caller.key)
        asked: dict[str, Any] = {"format": format, "name": name, "webhook": webhook}
        claim = None
        if idempotency_key:
            request = asked | options.model_dump(exclude_defaults=True)
            request |= {api: each.model_dump(mode="json", exclude_defaults=True) for api, each in attached.items()}
            found = await self._idempotency.look_up(caller.key, idempotency_key, data, request)
            if isinstance(found, Job):
                if found.is_locked:  # Or whoever has the file and the key would have its text without the password.
                    await self._pipeline.accept(data, options, caller, password)
                return found
            claim, asked["id"] = found, found.job_id
        upload = await self._pipeline.accept(data, options, caller, password)
        check_request(upload.file, FORMATS[format].options(options), prompt=None)
        beside = await self._locks.files_for(upload, password)
        beside |= {f"{api}.json": each.model_dump_json().encode() for api, each in attached.items()}
        job = Job(
            owner=caller.key,
            options=upload.options,
            model=self._pipeline.reader.id,
            page_count=upload.file.page_count,
            sha256=upload.sha256,
            size=size_of(data),
            is_locked=upload.file.is_locked and bool(password),
            **asked,
        )
        await self._add(job, data, beside, claim)
        self.runner.wake()
        return job

    async def _add(self, job: Job, data: Data, beside: Mapping[str, Data], claim: Claim | None) -> None:
        try:
            async with self._admission.place(job), self.room.taken(job.size, job.id):
                await self.records.add(job, data, beside, partial(self._idempotency.win, claim) if claim else None)
        except Refusal:
            if claim:  # The same request, sent twice, may have lost the claim and erased the folder under this one.
                await self._idempotency.check_not_lost(claim)
            raise

    async def retry(self, id: str, caller: Caller, password: str | None) -> None:
        job, state, end = await self.records.find(id, caller)
        if not end:
            raise Refusal("not_ready", f"The job is {state}. Its failed pages can be read again once it has ended.")
        if isinstance(job, DamagedJob):
            raise Refusal("job_failed", str(end.error))
        await self._admission.check_room(caller.key)
        beside: dict[str, Data] = {}
        if job.is_locked:
            password = await self._locks.password(job, password)
            upload = await self.runner.load(job, job.options, password, as_sent=True)
            beside = await self._locks.files_for(upload, password)
        await self.records.reopen(job, end, beside)
        self.runner.wake()

    async def result(
        self, job: Job, format: Format, changes: dict[str, Any], password: str | None = None
    ) -> tuple[Document, bytes]:
        """The document of a job that is done, and the same exported, with `changes` to its `Presentation`."""
        pages = await self.records.pages(job)
        needs_file = format.needs_source or format.needs_lines
        upload = await self.runner.load(job, job.options, password, as_sent=True) if needs_file else None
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

    async def preview(self, job: Job, number: int, password: str | None) -> bytes:
        options = Options(pages=str(number), dpi=_PREVIEW_DPI)
        upload = self._previewed.get(job.id) or await self.runner.load(job, options, password)
        self._previewed[job.id] = upload
        return await self._pipeline.preview(upload, number)

    async def delete(self, job: Job) -> None:
        self.runner.cancel(job)
        self._previewed.pop(job.id, None)
        await self.records.erase(job)

    async def sweep(self) -> None:
        async def look_over(id: str) -> None:
            job, _, _ = await self.records.look_up(id)
            await self._locks.sweep(job)

        self._previewed.expire()
        await self.records.store.sweep("jobs", look_over)
        await self.records.catalog.refresh()
        await self._idempotency.sweep()
