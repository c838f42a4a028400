"""Sunray's own API for documents that outlast an HTTP time-out: `/v1/jobs`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from deployments.document import as_asked
from deployments.errors import Refusal
from deployments.export import FORMATS, FormatName
from deployments.options import Presentation
from deployments.results import Page
from serve_app.api.adapter import Api, Service
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import Password
from serve_app.api.native import BODY, RESPONSES, ReadQuery, document_response, file_and_password
from serve_app.jobs.records import Job, Lease, State


class Status(BaseModel):
    id: str
    status: State
    pages_done: int = Field(description="Failed pages count too.")
    pages_failed: int
    pages_total: int = Field(description="The pages that were asked for.")
    page_count: int = Field(description="The pages in the file.")
    waiting_for: str | None = Field(description="What keeps an unfinished job from going on, if anything does.")
    error: str | None = Field(description="Why the job failed.")
    expires_at: int | None = Field(description="In Unix time, once the job has ended.")


class ResultQuery(Presentation):
    model_config = ConfigDict(extra="ignore")

    format: FormatName | None = None


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1/jobs", tags=["Jobs"], responses={"4XX": {"model": ErrorResponse}})
    jobs, records = service.jobs, service.jobs.records

    @routes.post("", status_code=202, summary="Start reading a file", openapi_extra={"requestBody": BODY})
    async def submit(request: Request, query: Annotated[ReadQuery, Query()], header_password: Password) -> Status:
        """Takes what `/v1/read` takes. `format` is the default for the result."""
        await jobs.check_room()
        async with file_and_password(request, header_password) as (data, password):
            job = await jobs.submit(data, query.options, password, query.format)
        return await status(job.id)

    @routes.get("/{id}", summary="How far is a job?")
    async def status(id: str) -> Status:
        job, state, end = await records.find(id)
        lease = (None if end else await records.lease(job.entry)) or Lease()
        return Status(
            id=id,
            status=state,
            pages_done=len(await records.finished(job)),
            pages_failed=await records.pages_failed(job, end) if end else lease.pages_failed,
            pages_total=len(job.numbers),
            page_count=job.page_count,
            waiting_for=lease.waiting_for,
            error=end.error if end else None,
            expires_at=int(end.at + records.store.expiry_s) if end else None,
        )

    @routes.post("/{id}/retry", status_code=202, summary="Read a finished job's failed pages again")
    async def retry(id: str) -> Status:
        await jobs.retry(id)
        return await status(id)

    @routes.get("/{id}/result", summary="Fetch a finished job", responses=RESPONSES)
    async def result(id: str, request: Request, query: Annotated[ResultQuery, Query()]) -> Response:
        """Whatever is left out is as the job was submitted."""
        job, state, end = await records.find(id)
        if not end:
            raise Refusal("not_ready", f"The job is {state}. Ask again when its status is `done`.")
        if end.error:
            raise Refusal("job_failed", end.error)
        chosen = FORMATS[query.format or job.format]
        changes = {name: getattr(query, name) for name in Presentation.model_fields if name in request.query_params}
        document, body = await jobs.result(job, chosen, changes)
        return document_response(document, body, chosen)

    @routes.get("/{id}/pages/{number}", summary="Fetch one page, as soon as it has been read")
    async def page(id: str, number: int) -> Page:
        job = await with_page(id, number)
        return as_asked(await records.page(job, number), job.options)

    @routes.get("/{id}/pages/{number}/image", summary="See one page", response_class=Response)
    async def image(id: str, number: int) -> Response:
        return Response(await jobs.preview(await with_page(id, number), number), media_type="image/jpeg")

    @routes.delete("/{id}", status_code=204, summary="Cancel a job, and erase all of it")
    async def delete(id: str) -> None:
        job, _, _ = await records.find(id)
        await jobs.delete(job)

    async def with_page(id: str, number: int) -> Job:
        job, _, _ = await records.find(id)
        if number not in job.numbers:
            raise Refusal("not_found", f"The job has no page {number}.")
        return job

    return routes


API = Api(router)
