"""What `/v1/read` and `/v1/jobs` share: how a file is sent, and how a document is returned."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

from fastapi import Request, Response
from pydantic import Field
from starlette.datastructures import UploadFile

from deployments.errors import Refusal
from deployments.export import FORMATS, FormatName
from deployments.export.format import Format
from deployments.options import Options
from deployments.results import Document
from serve_app.api.errors import ErrorResponse
from serve_app.api.inputs import BINARY
from serve_app.files.spool import Data, spooled

# The body may be either of these, so it is read by hand, and FastAPI cannot describe it.
_FORM = {"file": BINARY, "password": {"type": "string", "format": "password", "default": ""}}
BODY = {
    "required": True,
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": _FORM, "required": ["file"]}},
        "application/octet-stream": {"schema": BINARY},
    },
}
RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": Document, "content": {format.media_type: {} for format in FORMATS.values()}},
    "4XX": {"model": ErrorResponse, "description": "A refusal, with its cause."},
}


class ReadQuery(Options):
    format: FormatName = Field(
        default="json",
        description="`ndjson` sends a line a page, in order, while later pages are being read. "
        "`pdf` is the file itself, made searchable.",
    )

    @property
    def options(self) -> Options:
        return Options(**self.model_dump(include=set(Options.model_fields)))


class SentFile(NamedTuple):
    data: Data
    password: str | None
    name: str | None
    media_type: str | None


@asynccontextmanager
async def sent_file(request: Request, header_password: str | None) -> AsyncIterator[SentFile]:
    media_type = request.headers.get("content-type", "")
    if not media_type.lower().startswith("multipart/form-data"):
        with await spooled(request.stream()) as file:
            yield SentFile(file, header_password, None, media_type)
        return
    async with request.form() as form:
        files, password = form.getlist("file"), form.get("password")
        if len(files) != 1 or not isinstance(files[0], UploadFile):
            raise Refusal("invalid_request", "Send exactly one file, in the form field `file` (-F file=@scan.pdf).")
        if misplaced := sorted(set(form) - {"file", "password"}):
            raise Refusal(
                "invalid_request",
                f"The form takes `file` and `password`, not `{misplaced[0]}`. Options go in the URL.",
            )
        password = password if password and isinstance(password, str) else header_password
        yield SentFile(files[0].file, password, files[0].filename, files[0].content_type)


def document_response(document: Document, body: bytes, format: Format) -> Response:
    counts = {
        "X-Pages-Failed": str(sum(bool(page.error) for page in document.pages)),
        "X-Pages-Warned": str(sum(bool(page.notices) for page in document.pages)),
    }
    known = headers(document.model, document.page_count, document.sha256 or "")
    return Response(body, media_type=format.media_type, headers=known | counts)


def headers(model: str, page_count: int, sha256: str) -> dict[str, str]:
    """Those that are known before any page is read."""
    return {"X-Model": quote(model), "X-Page-Count": str(page_count), "X-Sha256": sha256}
