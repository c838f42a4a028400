"""Sunray's own API: `POST /v1/read`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.datastructures import UploadFile

from deployments.errors import Refusal
from deployments.export.searchable import searchable_pdf
from deployments.options import Options
from deployments.results import Document
from serve_app import exports
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import BINARY, Password
from serve_app.pipeline import Pipeline
from serve_app.pipeline.router import Upload

_MEDIA_TYPES = {
    "json": "application/json",
    "ndjson": "application/x-ndjson",
    "markdown": "text/markdown",
    "html": "text/html",
    "text": "text/plain",
    "pdf": "application/pdf",
}

# The body is read by hand, since it may be either of these, so FastAPI cannot describe it.
_FORM = {"file": BINARY, "password": {"type": "string", "format": "password", "default": ""}}
BODY = {
    "required": True,
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": _FORM, "required": ["file"]}},
        "application/octet-stream": {"schema": BINARY},
    },
}
RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": Document, "content": {kind: {} for kind in _MEDIA_TYPES.values()}},
    "4XX": {"model": ErrorResponse, "description": "A refusal, with its cause."},
}


class ReadQuery(Options):
    format: exports.Format = Field(
        default="json",
        description="`ndjson` sends a line a page, in order, while later pages are being read. "
        "`pdf` is the file itself, made searchable.",
    )

    @property
    def options(self) -> Options:
        return Options(**self.model_dump(exclude={"format"}))


def router(pipeline: Pipeline) -> APIRouter:
    routes = APIRouter(tags=["Sunray"])

    @routes.post("/v1/read", summary="Read a PDF or an image", responses=RESPONSES, openapi_extra={"requestBody": BODY})
    async def read(request: Request, query: Annotated[ReadQuery, Query()], header_password: Password) -> Response:
        """Choose a file below and press Execute, or send one from a shell:

        ```
        curl --data-binary @scan.pdf 'http://127.0.0.1:8000/v1/read?format=markdown'
        curl -F file=@scan.pdf 'http://127.0.0.1:8000/v1/read?pages=1-3'
        ```
        """
        data, password = await file_and_password(request, header_password)
        options = query.options.model_copy(update={"lines": query.lines or query.format == "pdf"})
        upload = await pipeline.accept(data, options, password)
        del data  # The object store has it now.
        if query.format == "ndjson":
            headers = _headers(pipeline.reader.id, upload.page_count)
            return StreamingResponse(_lines(pipeline, upload), media_type=_MEDIA_TYPES["ndjson"], headers=headers)
        return await exported(pipeline, await pipeline.document(upload), query.format, upload)

    return routes


async def exported(pipeline: Pipeline, document: Document, format: exports.Format, upload: Upload | None) -> Response:
    """Only a PDF needs the `upload`."""
    if format == "pdf" and upload:
        body = await pipeline.rewrite(upload, searchable_pdf, document, pipeline.settings.max_image_pixels)
    else:
        body = (await asyncio.to_thread(exports.WRITERS[format], document)).encode()
    headers = _headers(document.model, document.page_count) | {
        "X-Pages-Failed": str(sum(bool(page.error) for page in document.pages)),
        "X-Pages-Warned": str(sum(bool(page.warnings) for page in document.pages)),
    }
    return Response(body, media_type=_MEDIA_TYPES[format], headers=headers)


def _headers(model: str, page_count: int) -> dict[str, str]:
    return {"X-Model": quote(model), "X-Page-Count": str(page_count)}


async def file_and_password(request: Request, header_password: str | None) -> tuple[bytes, str | None]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return b"".join([chunk async for chunk in request.stream()]), header_password
    async with request.form() as form:
        files, password = form.getlist("file"), form.get("password")
        if len(files) != 1 or not isinstance(files[0], UploadFile):
            raise Refusal("invalid_request", "Send exactly one file, in the form field `file` (-F file=@scan.pdf).")
        if misplaced := sorted(set(form) - {"file", "password"}):
            raise Refusal(
                "invalid_request",
                f"The form takes `file` and `password`, not `{misplaced[0]}`. Options go in the URL.",
            )
        return await files[0].read(), password if password and isinstance(password, str) else header_password


async def _lines(pipeline: Pipeline, upload: Upload) -> AsyncIterator[str]:
    async with aclosing(pipeline.pages(upload)) as pages:
        async for page in pages:
            yield exports.page_line(page)
