"""Sunray's own API for documents that outlast an HTTP time-out: `/v1/jobs`."""

from typing import Annotated

from cachetools import TTLCache
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from deployments.errors import Refusal
from deployments.options import Options
from deployments.rasterizer.pdf import unlocked
from deployments.results import Document, Page
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import Password
from serve_app.api.read import BODY, RESPONSES, ReadQuery, exported, file_and_password
from serve_app.exports import Format
from serve_app.jobs.records import Job, Records, State
from serve_app.jobs.runner import Runner
from serve_app.pipeline import Pipeline
from serve_app.pipeline.router import Upload


class Status(BaseModel):
    id: str
    status: State
    pages_done: int = Field(description="Failed pages count too.")
    pages_total: int = Field(description="The pages that were asked for.")
    page_count: int = Field(description="The pages in the file.")
    error: str | None = Field(description="Why the job failed.")
    expires_at: int | None = Field(description="In Unix time, once the job has ended.")


def router(pipeline: Pipeline, records: Records, runner: Runner, shown: TTLCache[str, Upload]) -> APIRouter:
    """`shown` holds the files whose pages are being looked at, so that they are not loaded for each."""
    routes = APIRouter(prefix="/v1/jobs", tags=["Jobs"], responses={"4XX": {"model": ErrorResponse}})

    @routes.post("", status_code=202, summary="Start reading a file", openapi_extra={"requestBody": BODY})
    async def submit(request: Request, query: Annotated[ReadQuery, Query()], header_password: Password) -> Status:
        """Takes what `/v1/read` takes. `format` is the default for the result."""
        if len(await records.queue()) >= (most := pipeline.settings.max_jobs):
            raise Refusal("too_many_requests", f"{most} jobs are unfinished (`max_jobs`). Try again later.")
        data, password = await file_and_password(request, header_password)
        upload = await pipeline.accept(data, query.options, password)
        if upload.is_locked:
            data = await pipeline.rewrite(upload, unlocked)
        job = Job(options=upload.options, format=query.format, model=pipeline.reader.id, page_count=upload.page_count)
        await records.add(job, data)
        runner.wake()
        return await status(job.id)

    @routes.get("/{id}", summary="How far is a job?")
    async def status(id: str) -> Status:
        job, state, end = await records.find(id)
        return Status(
            id=id,
            status=state,
            pages_done=len(await records.finished(job)),
            pages_total=len(job.numbers),
            page_count=job.page_count,
            error=end.error if end else None,
            expires_at=int(end.at + records.store.expiry_s) if end else None,
        )

    @routes.get("/{id}/result", summary="Fetch a finished job", responses=RESPONSES)
    async def result(id: str, format: Format | None = None) -> Response:
        job, state, end = await records.find(id)
        if not end:
            raise Refusal("not_ready", f"The job is {state}. Ask again when its status is `done`.")
        if end.error:
            raise Refusal("job_failed", end.error)
        pages, format = await records.pages(job), format or job.format
        upload = await runner.load(job, job.options) if format == "pdf" else None
        if upload:
            await runner.add_lines(job, upload, pages)
        else:
            pages = [_as_asked(page, job) for page in pages]
        document = Document(model=job.model, page_count=job.page_count, pages=pages)
        return await exported(pipeline, document, format, upload)

    @routes.get("/{id}/pages/{number}", summary="Fetch one page, as soon as it has been read")
    async def page(id: str, number: int) -> Page:
        job = await with_page(id, number)
        return _as_asked(await records.page(job, number), job)

    @routes.get("/{id}/pages/{number}/image", summary="See one page", response_class=Response)
    async def image(id: str, number: int) -> Response:
        job = await with_page(id, number)
        shown[id] = upload = shown.get(id) or await runner.load(job, Options(pages=str(number), dpi=144))
        return Response(await pipeline.photograph(upload, number), media_type="image/jpeg")

    @routes.delete("/{id}", status_code=204, summary="Cancel a job, and erase all of it")
    async def delete(id: str) -> None:
        job, _, _ = await records.find(id)
        runner.cancel(job)
        shown.pop(id, None)
        await records.erase(job)

    async def with_page(id: str, number: int) -> Job:
        job, _, _ = await records.find(id)
        if number not in job.numbers:
            raise Refusal("not_found", f"The job has no page {number}.")
        return job

    return routes


def _as_asked(page: Page, job: Job) -> Page:
    return page if job.options.wants_lines else page.model_copy(update={"lines": None})
