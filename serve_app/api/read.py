"""Sunray's own API: `POST /v1/read`."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.datastructures import UploadFile

from deployments.errors import Refusal
from deployments.options import Options
from deployments.results import Document
from serve_app import exports
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import BINARY, Password
from serve_app.pipeline import Pipeline
from serve_app.stages import Upload

_NDJSON = "application/x-ndjson"
_EXPORTS: dict[str, tuple[str, Callable[[Document], str]]] = {
    "json": ("application/json", Document.model_dump_json),
    "markdown": ("text/markdown", exports.to_markdown),
    "html": ("text/html", exports.to_html),
    "text": ("text/plain", exports.to_text),
}

# The body is read by hand, since it may be either of these, so FastAPI cannot describe it.
_FORM = {"file": BINARY, "password": {"type": "string", "format": "password", "default": ""}}
_BODY = {
    "required": True,
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": _FORM, "required": ["file"]}},
        "application/octet-stream": {"schema": BINARY},
    },
}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {
        "model": Document,
        "content": {kind: {} for kind in (_NDJSON, "text/markdown", "text/html", "text/plain")},
    },
    "4XX": {"model": ErrorResponse, "description": "A refusal, with its cause."},
}


class ReadQuery(Options):
    format: Literal["json", "ndjson", "markdown", "html", "text"] = Field(
        default="json",
        description="`ndjson` sends a line a page, in order, while later pages are being read.",
    )


def router(pipeline: Pipeline) -> APIRouter:
    routes = APIRouter(tags=["Sunray"])

    @routes.post(
        "/v1/read",
        summary="Read a PDF or an image",
        responses=_RESPONSES,
        openapi_extra={"requestBody": _BODY},
    )
    async def read(
        request: Request,
        query: Annotated[ReadQuery, Query()],
        header_password: Password,
    ) -> Response:
        """Choose a file below and press Execute, or send one from a shell:

        ```
        curl --data-binary @scan.pdf 'http://127.0.0.1:8000/v1/read?format=markdown'
        curl -F file=@scan.pdf 'http://127.0.0.1:8000/v1/read?pages=1-3'
        ```
        """
        data, password = await _file_and_password(request)
        options = Options(**query.model_dump(exclude={"format"}))
        upload = await pipeline.accept(data, options, password or header_password)
        del data  # The object store has it now.
        headers = {"X-Model": quote(pipeline.reader.id), "X-Page-Count": str(upload.page_count)}
        if query.format == "ndjson":
            return StreamingResponse(_lines(pipeline, upload), media_type=_NDJSON, headers=headers)
        media_type, export = _EXPORTS[query.format]
        return Response(export(await pipeline.document(upload)), media_type=media_type, headers=headers)

    return routes


async def _file_and_password(request: Request) -> tuple[bytes, str | None]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return b"".join([chunk async for chunk in request.stream()]), None
    async with request.form() as form:
        files, password = form.getlist("file"), form.get("password")
        if len(files) != 1 or not isinstance(files[0], UploadFile):
            raise Refusal("invalid_request", "Send exactly one file, in the form field `file` (-F file=@scan.pdf).")
        if misplaced := sorted(set(form) - {"file", "password"}):
            raise Refusal(
                "invalid_request",
                f"The form takes `file` and `password`, not `{misplaced[0]}`. Options go in the URL.",
            )
        return await files[0].read(), password if isinstance(password, str) else None


async def _lines(pipeline: Pipeline, upload: Upload) -> AsyncIterator[str]:
    async with aclosing(pipeline.pages(upload)) as pages:
        async for page in pages:
            yield page.model_dump_json() + "\n"
