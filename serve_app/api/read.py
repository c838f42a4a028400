"""Sunray's own API: `POST /v1/read`."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from deployments.export import FORMATS
from deployments.results import Page
from serve_app.api.adapter import Api, Service
from serve_app.api.auth import Identified
from serve_app.api.inputs import Password
from serve_app.api.native import BODY, RESPONSES, ReadQuery, document_response, headers, sent_file


def router(service: Service) -> APIRouter:
    routes, pipeline = APIRouter(tags=["Sunray"]), service.pipeline

    @routes.post("/v1/read", summary="Read a file", responses=RESPONSES, openapi_extra={"requestBody": BODY})
    async def read(
        request: Request, query: Annotated[ReadQuery, Query()], caller: Identified, header_password: Password
    ) -> Response:
        """Choose a file below and press Execute, or send one from a shell:

        ```
        curl --data-binary @scan.pdf 'http://127.0.0.1:8000/v1/read?format=markdown'
        curl -F file=@scan.pdf 'http://127.0.0.1:8000/v1/read?pages=1-3'
        ```
        """
        format = FORMATS[query.format]
        async with sent_file(request, header_password) as sent:
            options = format.options(query.options).for_file(sent.name, sent.media_type)
            upload = await pipeline.accept(sent.data, options, caller, sent.password)
        if format.write_page:
            return StreamingResponse(
                _stream(pipeline.pages(upload), format.write_page),
                media_type=format.media_type,
                headers=headers(pipeline.reader.id, upload.file.page_count, upload.sha256),
            )
        document = await pipeline.document(upload)
        return document_response(document, await pipeline.export(document, format, upload), format)

    return routes


async def _stream(pages: AsyncGenerator[Page], write_page: Callable[[Page], bytes]) -> AsyncIterator[bytes]:
    async with aclosing(pages):
        async for page in pages:
            yield write_page(page)


API = Api(router)
