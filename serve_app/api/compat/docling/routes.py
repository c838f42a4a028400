"""docling-serve's API."""

import asyncio
import time
from collections.abc import Callable

from fastapi import APIRouter, Response
from pydantic import BaseModel

from deployments.results import Document
from serve_app.api.adapter import Api, Service
from serve_app.api.auth import Identified
from serve_app.api.compat.docling import tasks
from serve_app.api.compat.docling.answers import ChunkResponse, ConvertResponse, chunked, converted
from serve_app.api.compat.docling.conversion import Conversion, accept
from serve_app.api.compat.docling.sources import ChunkRequest, ConvertRequest, Sent, SentInForm, from_json
from serve_app.api.errors import DetailResponse, detail_error
from serve_app.api.inputs import Password
from serve_app.pipeline.callers import Caller

Shape = Callable[[Document, Conversion, float], BaseModel]


def router(service: Service) -> APIRouter:
    pipeline = service.pipeline
    routes = APIRouter(prefix="/v1", tags=["Docling"], responses={"4XX": {"model": DetailResponse}})

    @routes.post("/convert/file", summary="Convert an uploaded file", response_model=ConvertResponse)
    async def convert_file(sent: SentInForm, caller: Identified, password: Password) -> Response:
        return await answer(sent, caller, password, converted)

    @routes.post("/convert/source", summary="Convert a file in base64, or at a URL", response_model=ConvertResponse)
    async def convert_source(request: ConvertRequest, caller: Identified, password: Password) -> Response:
        return await answer(await from_json(request, pipeline), caller, password, converted)

    @routes.post("/chunk/hybrid/source", summary="Cut such a file into chunks", response_model=ChunkResponse)
    async def chunk_source(request: ChunkRequest, caller: Identified, password: Password) -> Response:
        return await answer(await from_json(request, pipeline), caller, password, chunked)

    async def answer(sent: Sent, caller: Caller, password: str | None, shape: Shape) -> Response:
        started = time.monotonic()
        conversion, upload = await accept(sent, caller, password, pipeline)
        document = await pipeline.document(upload)
        seconds = time.monotonic() - started
        body = await asyncio.to_thread(lambda: shape(document, conversion, seconds).model_dump_json().encode())
        return Response(body, media_type="application/json")

    routes.include_router(tasks.router(service))
    return routes


API = Api(router, detail_error, prefixes=("/v1/convert/", "/v1/chunk/", "/v1/status/", "/v1/result/", "/v1alpha/"))
