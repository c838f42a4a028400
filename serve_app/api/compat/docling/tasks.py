"""The `async` routes. A task is one of our jobs, with its `Conversion` in the job's folder."""

import asyncio
import time
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from deployments.errors import Refusal
from deployments.export import FORMATS
from deployments.results import Document
from serve_app.api.adapter import Service, stores
from serve_app.api.auth import Identified
from serve_app.api.compat.docling.answers import ChunkResponse, ConvertResponse, chunked, converted
from serve_app.api.compat.docling.conversion import Conversion, TaskType, accept
from serve_app.api.compat.docling.sources import (
    Chunker,
    ChunkRequest,
    ConvertRequest,
    Sent,
    SentInChunkForm,
    SentInForm,
    from_json,
)
from serve_app.api.inputs import IdempotencyKey, Password
from serve_app.jobs.job import End, Job
from serve_app.pipeline.callers import Caller

_MAX_WAIT_S = 30  # A poll answers by then, before a proxy gives up on it.
_LOOK_S = 0.25  # Between looks at the store, while a poll waits.


class Failure(BaseModel):
    category: str = "inference_failure"
    message: str
    retryable: bool = False
    phase: str = "execution"


class TaskFailure(BaseModel):
    kind: str = "TaskFailureResult"
    failure: Failure


class Counts(BaseModel):
    num_docs: int = 1
    num_processed: int = 0
    num_succeeded: int = 0
    num_partially_succeeded: int = 0
    num_failed: int = 0


class TaskStatus(BaseModel):
    task_id: str
    task_type: TaskType
    task_status: Literal["pending", "started", "success", "failure"]
    task_position: None = None
    task_meta: Counts = Counts()
    error_message: str | None = None
    failure: Failure | None = None


def router(service: Service) -> APIRouter:
    routes, jobs, records = APIRouter(), service.jobs, service.jobs.records

    @routes.post("/convert/file/async", summary="Start converting an uploaded file")
    @stores("jobs")
    async def submit_file(
        sent: SentInForm, caller: Identified, password: Password, idempotency_key: IdempotencyKey = None
    ) -> TaskStatus:
        return await submit(sent, caller, password, idempotency_key)

    @routes.post("/convert/source/async", summary="Start converting a file in base64, or at a URL")
    @stores("jobs")
    async def submit_source(
        request: ConvertRequest, caller: Identified, password: Password, idempotency_key: IdempotencyKey = None
    ) -> TaskStatus:
        return await submit(await from_json(request, service.pipeline), caller, password, idempotency_key)

    @routes.post("/chunk/{chunker}/file/async", summary="Start cutting an uploaded file into chunks")
    @stores("jobs")
    async def chunk_file(
        chunker: Chunker,
        sent: SentInChunkForm,
        caller: Identified,
        password: Password,
        idempotency_key: IdempotencyKey = None,
    ) -> TaskStatus:
        return await submit(sent, caller, password, idempotency_key, "chunk")

    @routes.post("/chunk/{chunker}/source/async", summary="Start cutting a file in base64, or at a URL")
    @stores("jobs")
    async def chunk_source(
        chunker: Chunker,
        request: ChunkRequest,
        caller: Identified,
        password: Password,
        idempotency_key: IdempotencyKey = None,
    ) -> TaskStatus:
        return await submit(await from_json(request, service.pipeline), caller, password, idempotency_key, "chunk")

    @routes.get("/status/poll/{task_id}", summary="How far is a task?")
    async def poll(
        task_id: str, caller: Identified, wait: Annotated[float, Query(ge=0, description="Seconds.")] = 0
    ) -> TaskStatus:
        deadline = time.monotonic() + min(wait, _MAX_WAIT_S)
        while True:
            job, state, end = await records.find(task_id, caller)
            conversion = await conversion_of(job)
            if end:
                return await ended(job, end, conversion)
            if (left := deadline - time.monotonic()) <= 0:
                return TaskStatus(
                    task_id=job.id,
                    task_type=conversion.task_type,
                    task_status="pending" if state == "queued" else "started",
                )
            await asyncio.sleep(min(left, _LOOK_S))

    @routes.get(
        "/result/{task_id}",
        summary="Fetch a finished task",
        response_model=ConvertResponse | ChunkResponse | TaskFailure,
    )
    async def result(task_id: str, caller: Identified) -> Response | TaskFailure:
        job, _, end = await records.find(task_id, caller)
        conversion = await conversion_of(job)
        if not end:
            raise Refusal("not_found", "The task has no result yet. Ask again when it has ended.")
        if failure := (await ended(job, end, conversion)).failure:
            return TaskFailure(failure=failure)

        def write(document: Document, _source: object) -> bytes:
            shape = chunked if conversion.task_type == "chunk" else converted
            return shape(document, conversion, end.at - job.created_at).model_dump_json().encode()

        _, body = await jobs.result(job, replace(FORMATS["json"], write=write), {})
        return Response(body, media_type="application/json")

    async def submit(
        sent: Sent, caller: Caller, password: str | None, idempotency_key: str | None, task_type: TaskType = "convert"
    ) -> TaskStatus:
        conversion, upload = await accept(sent, caller, password, service.pipeline)
        conversion.task_type = task_type
        job = await jobs.submit(
            sent.data,
            upload.options,
            caller,
            password,
            "json",
            idempotency_key=idempotency_key,
            attached={"docling": conversion},
        )
        return TaskStatus(task_id=job.id, task_type=task_type, task_status="pending")

    async def conversion_of(job: Job) -> Conversion:
        if conversion := await records.attached(job, "docling", Conversion):
            return conversion
        raise Refusal("not_found", "That job was not started as a Docling task. It is under `/v1/jobs`.")

    async def ended(job: Job, end: End, conversion: Conversion) -> TaskStatus:
        error, failed = end.error, await records.pages_failed(job, end)
        if failed and conversion.options.abort_on_error:
            error = error or f"{failed} page(s) could not be read, and `abort_on_error` is set."
        outcome = "num_failed" if error else "num_partially_succeeded" if failed else "num_succeeded"
        return TaskStatus(
            task_id=job.id,
            task_type=conversion.task_type,
            task_status="failure" if error else "success",
            task_meta=Counts(num_processed=1, **{outcome: 1}),
            error_message=error,
            failure=Failure(message=error) if error else None,
        )

    return routes
