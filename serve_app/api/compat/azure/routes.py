"""Azure Document Intelligence's `prebuilt-read` and `prebuilt-layout`. Each analysis is a job."""

import asyncio
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from deployments.errors import Refusal
from deployments.export import FORMATS
from deployments.options import Options
from serve_app.api.adapter import Api, Service, stores
from serve_app.api.auth import Identified
from serve_app.api.compat.azure.elements import Json
from serve_app.api.compat.azure.errors import azure_error
from serve_app.api.compat.azure.fields import query_fields
from serve_app.api.compat.azure.request import BODY, LAYOUT, Analysis, AnalyzeQuery, check_model, sent_file
from serve_app.api.compat.azure.result import succeeded, to_json
from serve_app.api.compat.azure.urls import ROOT, SlashTolerantRoute, operation_location
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import IdempotencyKey, Password
from serve_app.extract.extraction import extractor_of
from serve_app.jobs.job import End, Job
from serve_app.jobs.store import missing
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.router import Upload


def router(service: Service) -> APIRouter:
    pipeline, jobs = service.pipeline, service.jobs
    routes = APIRouter(
        prefix=f"{ROOT}/documentModels",
        tags=["Azure Document Intelligence"],
        responses={"4XX": {"model": ErrorResponse}},
        route_class=SlashTolerantRoute,
    )

    @routes.post(
        "/{model}:analyze",
        status_code=202,
        summary="Start reading a file",
        response_class=Response,
        openapi_extra={"requestBody": BODY},
    )
    @stores("jobs")
    async def analyze(
        model: str,
        request: Request,
        query: Annotated[AnalyzeQuery, Query()],
        caller: Identified,
        password: Password,
        idempotency_key: IdempotencyKey = None,
    ) -> Response:
        """`model` is `prebuilt-read` or `prebuilt-layout`. Poll the URL in `Operation-Location`."""
        check_model(model)
        query.check()
        if query.field_names:
            extractor_of(pipeline)
        data, options = await sent_file(request, Options(pages=query.pages), pipeline)
        upload = await pipeline.accept(data, options, caller, password)  # To learn the file's kind.
        analysis, options = _analysis(model, query, upload, pipeline.reader.sizing.dpi)
        format = "pdf" if query.wants_pdf else "json"
        job = await jobs.submit(
            data, options, caller, password, format, idempotency_key=idempotency_key, attached={"azure": analysis}
        )
        return Response(status_code=202, headers={"Operation-Location": operation_location(request, model, job.id)})

    @routes.get("/{model}/analyzeResults/{id}", summary="Poll an analysis, and fetch its result")
    async def poll(model: str, id: str, caller: Identified) -> Response:
        job, end, analysis = await find(model, id, caller)
        times = {
            "createdDateTime": _iso(job.created_at),
            "lastUpdatedDateTime": _iso(end.at if end else job.created_at),
        }
        if not end:  # Never `notStarted`, which paperless-gpt takes for an error.
            body = to_json({"status": "running"} | times)
        elif end.error:
            body = _failed(Refusal("job_failed", end.error), times)
        else:
            body = await finished(job, analysis, times)
        return Response(body, media_type="application/json")

    @routes.get("/{model}/analyzeResults/{id}/pdf", summary="Fetch the searchable PDF", response_class=Response)
    async def pdf(model: str, id: str, caller: Identified, password: Password) -> Response:
        job, end, _ = await find(model, id, caller)
        if not end:
            raise Refusal("not_ready", "The analysis is running. Ask again when its status is `succeeded`.")
        if end.error:
            raise Refusal("job_failed", end.error)
        _, body = await jobs.result(job, FORMATS["pdf"], {}, password)
        return Response(body, media_type="application/pdf")

    @routes.delete("/{model}/analyzeResults/{id}", status_code=204, summary="Cancel an analysis, and erase all of it")
    async def delete(model: str, id: str, caller: Identified) -> None:
        job, _, _ = await find(model, id, caller)
        await jobs.delete(job)

    async def finished(job: Job, analysis: Analysis, times: Json) -> bytes:
        document, _ = await jobs.result(job, FORMATS["text"], {})
        try:
            fields = await query_fields(service, job, document, analysis) if analysis.query_fields else None
        except Refusal as refusal:
            if refusal.status == HTTPStatus.SERVICE_UNAVAILABLE:  # A later poll may do better.
                raise
            return _failed(refusal, times)
        return await asyncio.to_thread(succeeded, document, analysis, times, fields)

    async def find(model: str, id: str, caller: Caller) -> tuple[Job, End | None, Analysis]:
        job, _, end = await jobs.records.find(id, caller)
        analysis = await jobs.records.attached(job, "azure", Analysis)
        if not analysis or analysis.model != model:
            raise missing("jobs")
        return job, end, analysis

    return routes


def _analysis(model: str, query: AnalyzeQuery, upload: Upload, default_dpi: int) -> tuple[Analysis, Options]:
    """What to remember of the request, and what to read the file with."""
    file, dpi = upload.file, upload.options.dpi or default_dpi
    analysis = Analysis(
        model=model,
        content_format=query.content_format,
        index_type=query.index_type,
        dpi=dpi if file.is_pdf else None,
        query_fields=query.field_names,
    )
    changes = {"dpi": dpi, "lines": not file.is_native, "table_geometry": model == LAYOUT}
    return analysis, upload.options.model_copy(update=changes)


def _failed(why: Refusal, times: Json) -> bytes:
    _, error = azure_error(500, why.code, why.message)
    return to_json({"status": "failed"} | times | error)


def _iso(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


API = Api(router, azure_error, key_header="Ocp-Apim-Subscription-Key", prefixes=(f"{ROOT}/", f"/{ROOT}/"))
