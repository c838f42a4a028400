"""What a request must pass before its body is read: the key, its size, and room in the queue."""

import logging
import os
import secrets
import time

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deployments.errors import Refusal
from serve_app.api.errors import refused, route_path
from serve_app.pipeline import Pipeline

logger = logging.getLogger("ray.serve")


class Guard:
    """Guards the routes that take or return documents: every POST, and all that touch the store."""

    def __init__(self, app: ASGIApp, pipeline: Pipeline) -> None:
        self._app, self._pipeline = app, pipeline
        self._key = os.environ.get("SUNRAY_API_KEY", "").strip().encode()
        logger.info(
            "Requests need %s.", "the key in SUNRAY_API_KEY" if self._key else "no key: SUNRAY_API_KEY is unset"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method = scope.get("method")
        if not (method == "POST" or (method and route_path(scope).startswith(("/v1/jobs", "/v1/files")))):
            return await self._app(scope, receive, send)
        request, started = Request(scope), time.monotonic()
        size, status = 0, None

        async def measured() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            self._pipeline.check_size(size)
            return message

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._check_key(request)
            self._pipeline.check_size(int(request.headers.get("content-length", 0)))
            with self._pipeline.admitted():
                await self._app(scope, measured, noted)
        except Refusal as refusal:
            await (await refused(request, refusal))(scope, receive, noted)
        finally:
            if method == "POST":  # Serve adds the request's id to each line.
                logger.info("POST %r %s, %d bytes, %.2f s", scope["path"], status, size, time.monotonic() - started)

    def _check_key(self, request: Request) -> None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = [bearer.strip() if scheme.lower() == "bearer" else "", request.headers.get("x-api-key", "")]
        if self._key and not any(secrets.compare_digest(key.encode("latin-1"), self._key) for key in given):
            raise Refusal("invalid_api_key", "Send the service's key as `Authorization: Bearer KEY` or `X-API-Key`.")
