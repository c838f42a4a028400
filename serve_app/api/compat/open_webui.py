"""Open WebUI's external document loader."""

import asyncio
import re
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Header, Request, Response
from pydantic import BaseModel, TypeAdapter

from deployments.core.decoding import decoded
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
        name, media_type = unquote(x_filename.encode("latin-1")), request.headers.get("content-type", "")
        source: Metadata = {"source": name} if name else {}
        # Once this loader is chosen, Open WebUI sends it every upload. Markdown, notes and code are what it wants.
        options = Options().for_file(name, media_type)
        is_plain = options.text_format in ("text", "markdown")
        is_text = is_plain or bool(_PLAIN_TEXT.match(media_type))
        with await spooled(request.stream()) as file:
            try:
                upload = await pipeline.accept(file, Options() if is_plain else options, caller, password)
            except Refusal as refusal:
                if refusal.code == "unknown_format" and is_text and (as_it_is := await _as_it_is(file, source)):
                    return as_it_is
                raise
            # A note or a file of settings may begin with "From:" and "To:", and a mail's reader drops other such lines.
            is_note = is_text and upload.file.kind == "mail" and not name.lower().endswith((".eml", ".msg"))
            if is_note and (as_it_is := await _as_it_is(file, source)):
                return as_it_is
        return await asyncio.to_thread(_by_page, await pipeline.document(upload), source)

    return routes


def _by_page(document: Document, source: Metadata) -> Response:
    if all(page.error for page in document.pages):
        raise refusal_for(document.pages[0])
    loaded = []
    for page in document.pages:
        metadata: Metadata = {**source, "page": page.number - 1, "page_label": str(page.number)}
        metadata["total_pages"] = document.page_count
        if page.attachment:
            metadata["attachment"] = page.attachment
        if lines := notice_lines(page):
            metadata["warnings"] = "\n".join(lines)
        loaded.append(Loaded(page_content=page_markdown(page), metadata=metadata))
    return _response(loaded)


async def _as_it_is(file: Data, source: Metadata) -> Response | None:
    """None if it is not text."""

    def answer() -> Response | None:
        text = decoded(from_start(file).read())
        return None if text is None else _response([Loaded(page_content=text, metadata=source)])

    return await asyncio.to_thread(answer)


def _response(loaded: list[Loaded]) -> Response:
    return Response(_ANSWER.dump_json(loaded), media_type="application/json")


API = Api(router, detail_error)
