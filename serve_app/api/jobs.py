"""Sunray's own API for documents that outlast an HTTP time-out: `/v1/jobs`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from deployments.document.assembly import by_itself
from deployments.errors import Refusal
from deployments.export import FORMATS, FormatName
from deployments.options import Presentation
from deployments.results import JobList, JobState, JobStatus, Page
from serve_app.api.adapter import Api, Service, stores
from serve_app.api.auth import Identified
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import IdempotencyKey, Password
from serve_app.api.native import BODY, RESPONSES, ReadQuery, document_response, sent_file
from serve_app.jobs.job import Job
from serve_app.jobs.listing import list_jobs
from serve_app.pipeline.callers import Caller

_MAX_NAME = 500  # Characters. It is a label, not a document.


class JobQuery(ReadQuery):
    name: str | None = Field(default=None, max_length=_MAX_NAME, description="Yours, to know the job by.")
    webhook: str | None = Field(default=None, max_length=2000, description="A URL to call when the job ends.")


class ListQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    status: JobState | None = None
    limit: int = Field(default=50, ge=1, le=1000)
    after: str | None = Field(
        default=None, pattern=r"^[0-9]{15}-[0-9a-f]{32}$", description="The last answer's `next`."
    )


class ResultQuery(Presentation):
    model_config = ConfigDict(extra="ignore")

    format: FormatName | None = None


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1/jobs", tags=["Jobs"], responses={"4XX": {"model": ErrorResponse}})
    jobs, records = service.jobs, service.jobs.records

    @routes.post("", status_code=202, summary="Start reading a file", openapi_extra={"requestBody": BODY})
    @stores("jobs")
    async def submit(
        request: Request,
        query: Annotated[JobQuery, Query()],
        caller: Identified,
        header_password: Password,
        idempotency_key: IdempotencyKey = None,
    ) -> JobStatus:
        """Takes what `/v1/read` takes. `format` is the default for the result."""
        async with sent_file(request, header_password) as sent:
            job = await jobs.submit(
                sent.data,
                query.options.for_file(sent.name or query.name, sent.media_type),
                caller,
                sent.password,
                query.format,
                name=query.name,
                webhook=query.webhook,
                idempotency_key=idempotency_key,
            )
        return await status(job.id, caller)

    @routes.get("", summary="List your jobs, the newest first")
    async def listing(query: Annotated[ListQuery, Query()], caller: Identified) -> JobList:
        return await list_jobs(records, caller, query.status, query.limit, query.after)

    @routes.get("/{id}", summary="How far is a job?")
    async def status(id: str, caller: Identified) -> JobStatus:
        return await records.status(*await records.find(id, caller))

    @routes.post("/{id}/retry", status_code=202, summary="Read a finished job's failed pages again")
    async def retry(id: str, caller: Identified, password: Password) -> JobStatus:
        await jobs.retry(id, caller, password)
        return await status(id, caller)

    @routes.get("/{id}/result", summary="Fetch a finished job", responses=RESPONSES)
    async def result(
        id: str, request: Request, query: Annotated[ResultQuery, Query()], caller: Identified, password: Password
    ) -> Response:
        """Whatever is left out is as the job was submitted."""
        job = await records.find_done(id, caller)
        chosen = FORMATS[query.format or job.format]
        changes = {name: getattr(query, name) for name in Presentation.model_fields if name in request.query_params}
        document, body = await jobs.result(job, chosen, changes, password)
        return document_response(document, body, chosen)

    @routes.get("/{id}/pages/{number}", summary="Fetch one page, as soon as it has been read")
    async def page(id: str, number: int, caller: Identified) -> Page:
        job = await with_page(id, number, caller)
        return by_itself(await records.page(job, number), job.options)

    @routes.get("/{id}/pages/{number}/image", summary="See one page", response_class=Response)
    async def image(id: str, number: int, caller: Identified, password: Password) -> Response:
        job = await with_page(id, number, caller)
        return Response(await jobs.preview(job, number, password), media_type="image/jpeg")

    @routes.delete("/{id}", status_code=204, summary="Cancel a job, and erase all of it")
    async def delete(id: str, caller: Identified) -> None:
        job, _, _ = await records.find(id, caller)
        await jobs.delete(job)

    async def with_page(id: str, number: int, caller: Caller) -> Job:
        job, _, _ = await records.find(id, caller)
        if number not in job.numbers:
            raise Refusal("not_found", f"The job has no page {number}.")
        return job

    return routes


API = Api(router)
