"""Sunray's own API for values and their places: `POST /v1/extract`, and the same for a job."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import FormData, UploadFile

from deployments.core.decoding import decoded
from deployments.document.assembly import assemble
from deployments.errors import Refusal
from deployments.results import Extraction
from serve_app.api.adapter import Api, Service
from serve_app.api.auth import Identified
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import BINARY, Password
from serve_app.api.native import ReadQuery
from serve_app.extract.extraction import check_options, extract, extractor_of, reading_lines
from serve_app.extract.model import Question
from serve_app.extract.schema import Schema

_MAX_FIELD = 2**20  # Bytes, as Starlette allows a field that is no file.
_FIELDS = {
    "file": BINARY,
    "schema": {"type": "string", "description": "A JSON Schema."},
    "instructions": {"type": "string", "default": ""},
    "password": {"type": "string", "format": "password", "default": ""},
}
_FORM = {"type": "object", "properties": _FIELDS, "required": ["file", "schema"]}
_BODY = {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}


class JobQuestion(BaseModel):
    model_config = ConfigDict(extra="forbid")

    json_schema: dict[str, Any] = Field(alias="schema")
    instructions: str | None = Field(default=None, max_length=_MAX_FIELD)


def router(service: Service) -> APIRouter:
    routes = APIRouter(tags=["Extraction"], responses={"4XX": {"model": ErrorResponse}})
    pipeline, jobs = service.pipeline, service.jobs

    @routes.post("/v1/extract", summary="Extract values from a file", openapi_extra={"requestBody": _BODY})
    async def from_file(
        request: Request, query: Annotated[ReadQuery, Query()], caller: Identified, header_password: Password
    ) -> Extraction:
        """`curl -F file=@invoice.pdf -F schema=@schema.json http://127.0.0.1:8000/v1/extract`"""
        extractor_of(pipeline)
        check_options(query.options)
        if query.format != "json":
            raise Refusal("unsupported_option", "An extraction has no `format` but `json`.")
        async with request.form() as form:
            file = _file(form)
            question = Question(await Schema.parse(await _text(form, "schema")), await _text(form, "instructions"))
            options = query.options.for_file(file.filename, file.content_type)
            password = await _text(form, "password") or header_password
            upload = reading_lines(await pipeline.accept(file.file, options, caller, password))
        return await extract(pipeline, upload, await pipeline.document(upload), question)

    @routes.post("/v1/jobs/{id}/extract", summary="Extract values from a finished job")
    async def from_job(id: str, body: JobQuestion, caller: Identified, password: Password) -> Extraction:
        """No page is read again."""
        extractor_of(pipeline)
        question = Question(await Schema.checked(body.json_schema), body.instructions)
        job = await jobs.records.find_done(id, caller)
        check_options(job.options)
        pages = await jobs.records.pages(job)
        document = await asyncio.to_thread(assemble, pages, job.options, model=job.model, page_count=job.page_count)
        upload = None
        with suppress(Refusal):  # A locked file may no longer open, and is only wanted for closer boxes.
            upload = await jobs.runner.load(job, job.options, password)
        return await extract(pipeline, upload, document, question)

    return routes


def _file(form: FormData) -> UploadFile:
    files = form.getlist("file")
    if len(files) != 1 or not isinstance(files[0], UploadFile) or "schema" not in form:
        raise Refusal("invalid_request", "Send a form with one file and a schema (-F file=@a.pdf -F schema=@s.json).")
    if misplaced := sorted(set(form) - set(_FIELDS)):
        raise Refusal("invalid_request", f"The form has no field `{misplaced[0]}`. Options go in the URL.")
    return files[0]


async def _text(form: FormData, name: str) -> str:
    """Sent as text or as a file."""
    field = form.get(name, "")
    if isinstance(field, str):
        return field
    if (field.size or 0) > _MAX_FIELD or (text := await asyncio.to_thread(decoded, await field.read())) is None:
        raise Refusal("invalid_request", f"`{name}` must be text, of at most {_MAX_FIELD:,} bytes.")
    return text


API = Api(router)
