import logging
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from fastapi import FastAPI
from pydantic import ValidationError
from ray import serve
from ray.serve.context import _get_global_client

from deployments.core.reader import ReaderInfo
from deployments.errors import Refusal
from deployments.export import FORMATS
from deployments.options import Options
from deployments.results import Document, Page
from deployments.settings import Settings
from serve_app.api.app import http_app
from serve_app.api.errors import invalid_request
from serve_app.jobs.default_store import claim_folder
from serve_app.jobs.store import Store
from serve_app.pipeline.callers import INSIDER
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload
from serve_app.pipeline.workers import Workers

logger = logging.getLogger("ray.serve")


class Ingress:
    """Serves HTTP, and is what `serve.get_app_handle("ocr")` calls. `options` are the fields of `Options`."""

    def __init__(self, settings: Settings, reader: ReaderInfo, workers: Workers, pages_in_flight: int) -> None:
        self._pipeline = Pipeline(settings, reader, workers, pages_in_flight)

    def __serve_build_asgi_app__(self) -> FastAPI:
        settings = self._pipeline.settings
        url = settings.store or claim_folder(serve.get_replica_context().app_name, _http_port())
        logger.info("Jobs and uploaded files are kept in %s.", url)
        store = Store(url, settings.store_expiry_s)
        store.check_bucket()
        return http_app(self._pipeline, store)

    async def drain(self, seconds: float) -> None:
        """`sunray serve` calls this on every ingress before it ends the service."""
        await self._pipeline.drain(seconds)

    async def read(self, data: bytes, *, password: str | None = None, **options: Any) -> Document:
        with self._pipeline.admission.request(INSIDER):
            return await self._pipeline.document(await self._accept(data, password, options))

    async def export(self, data: bytes, *, format: str, password: str | None = None, **options: Any) -> bytes:
        """What `/v1/read` would answer."""
        if not (chosen := FORMATS.get(format)):
            raise Refusal("invalid_request", f"`format` is one of {', '.join(FORMATS)}.")
        with self._pipeline.admission.request(INSIDER):
            upload = await self._accept(data, password, options | ({"lines": True} if chosen.needs_lines else {}))
            return await self._pipeline.export(await self._pipeline.document(upload), chosen, upload)

    async def read_pages(self, data: bytes, *, password: str | None = None, **options: Any) -> AsyncIterator[Page]:
        with self._pipeline.admission.request(INSIDER):
            async with aclosing(self._pipeline.pages(await self._accept(data, password, options))) as pages:
                async for page in pages:
                    yield page

    async def _accept(self, data: bytes, password: str | None, options: dict[str, Any]) -> Upload:
        if not isinstance(data, bytes | bytearray):
            raise Refusal("invalid_request", f"Pass the file's bytes, not a {type(data).__name__}.")
        try:
            chosen = Options(**options)
        except ValidationError as error:
            raise invalid_request(error.errors()) from None
        return await self._pipeline.accept(data, chosen, INSIDER, password)


def _http_port() -> int:
    """Serve has no public way to ask for it."""
    client = _get_global_client()
    return client.http_config.port if client else 0
