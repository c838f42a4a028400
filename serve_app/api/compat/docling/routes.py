"""docling-serve's API."""

import asyncio
import time
from collections.abc import Callable

from fastapi import APIRouter, Response
from pydantic import BaseModel

from deployments.results import Document
from serve_app.api.adapter import Api, Service, public
from serve_app.api.auth import Identified
from serve_app.api.compat.docling import tasks
from serve_app.api.compat.docling.answers import ChunkResponse, ConvertResponse, chunked, converted
from serve_app.api.compat.docling.conversion import Conversion, accept
from serve_app.api.compat.docling.sources import (
    Chunker,
    ChunkRequest,
    ConvertRequest,
    Sent,
    SentInChunkForm,
    SentInForm,
    from_json,
)
from serve_app.api.errors import DetailResponse, detail_error
from serve_app.api.inputs import Password
from serve_app.pipeline.callers import Caller
from serve_app.version import VERSION

Shape = Callable[[Document, Conversion, float], BaseModel]


def router(service: Service) -> APIRouter:
    pipeline = service.pipeline
    routes = APIRouter(tags=["Docling"], responses={"4XX": {"model": DetailResponse}})

    @routes.post("/v1/convert/file", summary="Convert an uploaded file", response_model=ConvertResponse)
    async def convert_file(sent: SentInForm, caller: Identified, password: Password) -> Response:
        return await answer(sent, caller, password, converted)

    @routes.post("/v1/convert/source", summary="Convert a file in base64, or at a URL", response_model=ConvertResponse)
    async def convert_source(request: ConvertRequest, caller: Identified, password: Password) -> Response:
        return await answer(await from_json(request, pipeline), caller, password, converted)

    @routes.post("/v1/chunk/{chunker}/file", summary="Cut an uploaded file into chunks", response_model=ChunkResponse)
    async def chunk_file(chunker: Chunker, sent: SentInChunkForm, caller: Identified, password: Password) -> Response:
        return await answer(sent, caller, password, chunked)

    @routes.post(
        "/v1/chunk/{chunker}/source", summary="Cut a file in base64, or at a URL", response_model=ChunkResponse
    )
    async def chunk_source(chunker: Chunker, request: ChunkRequest, caller: Identified, password: Password) -> Response:
        return await answer(await from_json(request, pipeline), caller, password, chunked)

    @routes.get("/version", summary="What is answering?")
    @public
    async def version() -> dict[str, str]:
        """Each package's version, by its name."""
        return {"sunray": VERSION}

    async def answer(sent: Sent, caller: Caller, password: str | None, shape: Shape) -> Response:
        started = time.monotonic()
        conversion, upload = await accept(sent, caller, password, pipeline)
        document = await pipeline.document(upload)
        seconds = time.monotonic() - started
        body = await asyncio.to_thread(lambda: shape(document, conversion, seconds).model_dump_json().encode())
        return Response(body, media_type="application/json")

    routes.include_router(tasks.router(service), prefix="/v1")
    return routes


API = Api(router, detail_error, prefixes=("/v1/convert/", "/v1/chunk/", "/v1/status/", "/v1/result/", "/v1alpha/"))
