"""Open WebUI's external document loader."""

import asyncio
import re
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Header, Request, Response
from pydantic import BaseModel, TypeAdapter

from deployments.document.notices import notice_lines, refusal_for
from deployments.errors import Refusal
from deployments.export.markdown import page_markdown
from deployments.options import Options
from deployments.results import Document
from serve_app.api.adapter import Api, Service
from serve_app.api.auth import Identified
from serve_app.api.errors import DetailResponse, detail_error
from serve_app.api.inputs import BINARY, Password
from serve_app.files.spool import Data, from_start, spooled

_BODY = {"required": True, "content": {"application/octet-stream": {"schema": BINARY}}}
_NO_DOCUMENT = ("unknown_format", "damaged_file")  # A text that mentions `%PDF-` is taken for a damaged PDF.
_PLAIN_TEXT = re.compile(r"(?i)text/(?!html|rtf)|application/json")

Metadata = dict[str, str | int]  # Flat, and with no nulls, as a vector store needs it.


class Loaded(BaseModel):
    page_content: str
    metadata: Metadata


_ANSWER = TypeAdapter(list[Loaded])


def router(service: Service) -> APIRouter:
    pipeline = service.pipeline
    routes = APIRouter(tags=["Open WebUI"], responses={"4XX": {"model": DetailResponse}})

    @routes.put("/process", summary="Load a file", response_model=list[Loaded], openapi_extra={"requestBody": _BODY})
    async def process(
        request: Request, caller: Identified, password: Password, x_filename: Annotated[str, Header()] = ""
    ) -> Response:
        source: Metadata = {"source": unquote(x_filename.encode("latin-1"))} if x_filename else {}
        with await spooled(request.stream()) as file:
            try:
                upload = await pipeline.accept(file, Options(), caller, password)
            except Refusal as refusal:
                # Once this loader is chosen, Open WebUI sends it every upload, plain text too.
                if refusal.code in _NO_DOCUMENT and _PLAIN_TEXT.match(request.headers.get("content-type", "")):
                    return await asyncio.to_thread(_as_it_is, file, source)
                raise
        return await asyncio.to_thread(_by_page, await pipeline.document(upload), source)

    return routes


def _by_page(document: Document, source: Metadata) -> Response:
    if all(page.error for page in document.pages):
        raise refusal_for(document.pages[0])
    loaded = []
    for page in document.pages:
        metadata: Metadata = {**source, "page": page.number - 1, "page_label": str(page.number)}
        metadata["total_pages"] = document.page_count
        if lines := notice_lines(page):
            metadata["warnings"] = "\n".join(lines)
        loaded.append(Loaded(page_content=page_markdown(page), metadata=metadata))
    return _response(loaded)


def _as_it_is(file: Data, source: Metadata) -> Response:
    try:
        text = from_start(file).read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal("unknown_format", "A text file must be in UTF-8.") from None
    return _response([Loaded(page_content=text, metadata=source)])


def _response(loaded: list[Loaded]) -> Response:
    return Response(_ANSWER.dump_json(loaded), media_type="application/json")


API = Api(router, detail_error)
