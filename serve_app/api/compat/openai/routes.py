"""OpenAI's API. The request's `model` chooses between the served model itself and the whole pipeline."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from fastapi.responses import JSONResponse, StreamingResponse

from deployments.core.chat import Delta
from deployments.document.notices import refusal_for
from deployments.errors import Refusal
from deployments.export.markdown import document_markdown, page_markdown
from deployments.options import Options, check_page_count
from deployments.results import Page
from serve_app.api.adapter import Api, Service, public
from serve_app.api.auth import Identified
from serve_app.api.compat.openai import completion
from serve_app.api.compat.openai.request import ChatRequest, ImagePart
from serve_app.api.errors import ErrorResponse, openai_error
from serve_app.api.inputs import Password, data_url_type, from_base64, from_url
from serve_app.files.spool import size_of
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

PIPELINE = "sunray"

_MAX_QUOTED = 200  # Characters of a wrong name that an error repeats.
# Mistral's SDK asks the same route, and needs the last two.
_EVERY_MODEL = {
    "object": "model",
    "owned_by": "sunray",
    "type": "base",
    "capabilities": {"completion_chat": True, "vision": True, "ocr": True},
}
_HELLO = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAACwAAAASAQAAAAAIjwFxAAAAUElEQVR42m2NsQmAQBTF8p+9XOE+OoGzOIojOJqNYPmtPDjlW1wlWgVCIBYAhw"
    "Dgg1hBV37LOQYEeyxYKWyd6U4JUOO5JhU2yaGc7di7/Y0ekuYX+aRjaVwAAAAASUVORK5CYII="
)
_EXAMPLE = {"model": PIPELINE, "messages": [{"role": "user", "content": [{"type": "image_url", "image_url": _HELLO}]}]}


def router(service: Service) -> APIRouter:
    pipeline = service.pipeline
    routes = APIRouter(prefix="/v1", tags=["OpenAI"], responses={"4XX": {"model": ErrorResponse}})
    # surya-ocr wants the served model first.
    names = [pipeline.reader.id, PIPELINE] if pipeline.reader.takes_prompts else [PIPELINE]
    cards = {name: {"id": name, "created": int(time.time())} | _EVERY_MODEL for name in names}

    def check(name: str) -> None:
        if name not in cards:
            raise Refusal(
                "model_not_found", f"There is no model {name[:_MAX_QUOTED]!r} here. Use {' or '.join(names)}."
            )

    @routes.get("/models", summary="List the models")
    @public
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": list(cards.values())}

    @routes.get("/models/{name:path}", summary="Describe a model")
    @public
    async def model(name: str) -> dict[str, Any]:
        check(name)
        return cards[name]

    @routes.post("/chat/completions", summary="Read files, or prompt the model")
    async def chat(
        request: Annotated[ChatRequest, Body(examples=[_EXAMPLE])], caller: Identified, password: Password
    ) -> Response:
        check(request.model)
        deltas = await (_as_pipeline if request.model == PIPELINE else _as_model)(pipeline, request, caller, password)
        if not request.stream:
            return JSONResponse(await completion.whole(request, deltas))
        first = await anext(deltas)  # Awaited before the response starts, so that a refusal can set the status.
        return StreamingResponse(completion.events(request, first, deltas), media_type="text/event-stream")

    return routes


async def _as_model(
    pipeline: Pipeline, request: ChatRequest, caller: Caller, password: str | None
) -> AsyncGenerator[Delta]:
    uploads = await _accept(pipeline, request, Options(text_layer="never"), caller, password)
    if sum(upload.file.page_count for upload in uploads) > 1:
        raise Refusal("invalid_request", f"{request.model} takes one page a request. The model `sunray` takes any.")
    return pipeline.chat(uploads[0] if uploads else None, request.prompt(), caller)


async def _as_pipeline(
    pipeline: Pipeline, request: ChatRequest, caller: Caller, password: str | None
) -> AsyncGenerator[Delta]:
    if request.logprobs or request.response_format.constraint:
        raise Refusal("unsupported_option", "`sunray` answers in Markdown, with no `logprobs` or `response_format`.")
    if not request.files:
        raise Refusal("invalid_request", "`sunray` reads files: send an `image_url` or a `file` part.")
    uploads = await _accept(pipeline, request, Options(), caller, password)
    return _markdown(pipeline.pages(*uploads)) if request.stream else _whole_markdown(pipeline, uploads)


async def _whole_markdown(pipeline: Pipeline, uploads: list[Upload]) -> AsyncGenerator[Delta]:
    documents = await pipeline.documents(*uploads)
    if all(page.error for document in documents for page in document.pages):
        raise refusal_for(documents[-1].pages[-1])
    texts = [await asyncio.to_thread(document_markdown, document) for document in documents]
    yield Delta("\n\n".join(filter(None, texts)), finish="stop")


async def _accept(
    pipeline: Pipeline, request: ChatRequest, options: Options, caller: Caller, password: str | None
) -> list[Upload]:
    uploads, size, pages = [], 0, 0
    for part in request.files:
        if isinstance(part, ImagePart):
            data, chosen = await from_url(part.url, pipeline), options
        else:
            data = await from_base64(part.file.file_data)
            chosen = options.for_file(part.file.filename, data_url_type(part.file.file_data))
        pipeline.admission.check_size(size := size + size_of(data))
        uploads.append(await pipeline.accept(data, chosen, caller, password))
        check_page_count(pages := pages + uploads[-1].file.page_count, pipeline.settings.max_pages)
    return uploads


async def _markdown(pages: AsyncGenerator[Page]) -> AsyncGenerator[Delta]:
    """A delta for each page. Failed pages are held back until one is read: if none is, that is an error."""
    held, gap, any_read = "", "", False
    async with aclosing(pages):
        async for page in pages:
            if text := page_markdown(page):
                held, gap = held + gap + text, "\n\n"
            if any_read := any_read or not page.error:
                yield Delta(held)
                held = ""
    if not any_read:
        raise refusal_for(page)
    yield Delta("", finish="stop")


API = Api(router, openai_error, prefixes=("/v1/chat", "/v1/models"))
