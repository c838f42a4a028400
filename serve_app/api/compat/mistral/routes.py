"""Mistral's OCR API. Its pages count from 0."""

import json
import re
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from deployments.document.notices import refusal_for
from deployments.errors import Refusal
from deployments.options import Options
from serve_app.api.adapter import Api, Service
from serve_app.api.auth import Identified
from serve_app.api.compat.mistral import files
from serve_app.api.compat.mistral.annotation import AnnotationOptions
from serve_app.api.compat.mistral.pages import OcrPage, OutputOptions, ocr_pages
from serve_app.api.errors import ErrorResponse, openai_error
from serve_app.api.inputs import Password, for_url, from_url
from serve_app.extract.extraction import values_in
from serve_app.files.spool import Data, size_of
from serve_app.jobs.files import content, find
from serve_app.jobs.store import Store
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.pipeline import Pipeline

_RANGE = re.compile(r"\s*([0-9]{1,8})\s*(?:-\s*([0-9]{1,8})\s*)?")


class Link(BaseModel):
    url: str


class Source(BaseModel):
    type: Literal["document_url", "image_url", "file"] | None = None
    document_url: str | None = None
    document_name: str | None = None
    image_url: str | Link | None = None
    file_id: str | None = None


class OcrRequest(OutputOptions, AnnotationOptions):
    model: str | None = Field(default=None, description="Any. The answer names the model that read the document.")
    document: Source
    pages: str | list[int] | None = Field(default=None, description="From 0: a list, or as in `0,2-4`.")


class Usage(BaseModel):
    pages_processed: int
    doc_size_bytes: int


class OcrResponse(BaseModel):
    model: str
    pages: list[OcrPage]
    usage_info: Usage
    document_annotation: str | None = Field(default=None, description="JSON.")


def router(service: Service) -> APIRouter:
    pipeline, store = service.pipeline, service.store
    routes = APIRouter(prefix="/v1", tags=["Mistral"], responses={"4XX": {"model": ErrorResponse}})

    @routes.post("/ocr", summary="Read a document")
    async def ocr(request: OcrRequest, caller: Identified, password: Password) -> OcrResponse:
        question = await request.question(pipeline)
        options = Options(pages=_from_one(request.pages), pictures=request.image_limit != 0, links=True)
        data, options = await _fetch(request.document, options, pipeline, store, caller)
        try:
            upload = await pipeline.accept(data, options, caller, password)
        except Refusal as refusal:
            if refusal.code == "pages_out_of_range":
                raise Refusal(refusal.code, "`pages` counts from 0, and names a page past the file's end.") from None
            raise
        document = await pipeline.document(upload)
        if all(page.error for page in document.pages):
            raise refusal_for(document.pages[0])
        values = await values_in(pipeline, document, question) if question else None
        return OcrResponse(
            model=document.model,
            pages=ocr_pages(document.pages, upload.options.dpi or pipeline.reader.sizing.dpi, request),
            usage_info=Usage(pages_processed=len(document.pages), doc_size_bytes=size_of(data)),
            document_annotation=json.dumps(values.data, ensure_ascii=False) if values else None,
        )

    routes.include_router(files.router(store, service.jobs.room))
    return routes


def _from_one(pages: str | list[int] | None) -> str | None:
    """Mistral's `pages` as ours, which count from 1."""
    if not pages:
        return None
    ranges = []
    for part in pages.split(",") if isinstance(pages, str) else map(str, pages):
        if not (match := _RANGE.fullmatch(part)) or int(match[2] or match[1]) < int(match[1]):
            raise Refusal("invalid_request", "`pages` takes numbers from 0, in a list or as in `0,2-4`.")
        ranges.append(f"{int(match[1]) + 1}-{int(match[2] or match[1]) + 1}")
    return ",".join(ranges)


async def _fetch(
    source: Source, options: Options, pipeline: Pipeline, store: Store, caller: Caller
) -> tuple[Data, Options]:
    """The file, and the options with what its name says of it."""
    url = source.document_url or (source.image_url.url if isinstance(source.image_url, Link) else source.image_url)
    if id := source.file_id or (url and files.id_in(url)):
        file = await find(store, id, caller)
        return await content(store, file), options.for_file(file.name)
    if not url:
        raise Refusal("invalid_request", "`document` needs a `document_url`, an `image_url` or a `file_id`.")
    return await from_url(url, pipeline), for_url(options.for_file(source.document_name), url)


def _error(status: int, code: str, message: str) -> tuple[int, dict[str, Any]]:
    """Never a 422, in which Mistral's SDK would look for FastAPI's own shape."""
    status, body = openai_error(status, code, message)
    return status, {"object": "error", **body["error"]}


API = Api(router, _error, prefixes=("/v1/ocr", "/v1/files"))
