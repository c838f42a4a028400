"""Reading a file through `/v1/read`, a page at a time."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote

import httpx
from tenacity import (
    AsyncRetrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_fixed,
)

from deployments.document import assemble
from deployments.options import Options
from deployments.results import Document, Page

Progress = Callable[[int, int], None]  # Is told how many pages have come, and how many there will be.

_TRIES = 3  # For a file whose connection breaks. It may be the file that breaks it.
_POLL_S = 0.5
_BUSY_WAIT_S = 2  # As the service's Retry-After asks.
_CONNECT_TIMEOUT_S, _HEALTH_TIMEOUT_S = 10, 30  # A page itself may take any time.
_CHUNK_BYTES = 2**20
_ADVICE = {
    "invalid_api_key": "The service needs its key, in SUNRAY_API_KEY.",
    "password_required": "The PDF needs a password. Give it with --password.",
}


class Unusable(Exception):
    """The service will read no file at all."""


class Failure(Exception):
    """One file could not be read."""


class Busy(Failure):
    """The service cannot take the file just now."""


_REFUSALS: dict[int, type[Exception]] = {
    HTTPStatus.UNAUTHORIZED: Unusable,
    HTTPStatus.NOT_FOUND: Unusable,
    HTTPStatus.TOO_MANY_REQUESTS: Busy,
    HTTPStatus.SERVICE_UNAVAILABLE: Busy,
}


class Client:
    def __init__(self, url: str, options: Options, password: str | None, wait_s: float) -> None:
        self.password, self._options, self._wait_s = password, options, wait_s
        headers = {"X-API-Key": os.environ.get("SUNRAY_API_KEY", "").strip(), "X-Document-Password": password or ""}
        try:
            self.http = httpx.AsyncClient(
                base_url=url if "://" in url else f"http://{url}",
                headers={name.encode(): value.encode() for name, value in headers.items() if value},
                timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S),
                limits=httpx.Limits(max_connections=None),
                trust_env=False,
            )
        except httpx.InvalidURL as error:
            raise Unusable(f"{url} is not a URL: {error}") from None

    async def wait_until_ready(self) -> None:
        try:
            await _while_busy(_POLL_S, time.monotonic() + self._wait_s)(self._check_health)
        except Busy as problem:
            raise Unusable(f"{self.http.base_url} is not ready after {self._wait_s:g} s (--wait): {problem}") from None

    async def _check_health(self) -> None:
        try:
            status = (await self.http.get("/health", timeout=_HEALTH_TIMEOUT_S)).status_code
        except httpx.TransportError as error:
            raise Busy(str(error) or type(error).__name__) from None
        if status != HTTPStatus.OK:
            raise Busy(f"its /health answers {status}")

    async def read(self, source: Path, progress: Progress) -> Document:
        after_breaks = AsyncRetrying(
            retry=retry_if_exception_type(httpx.TransportError),
            stop=stop_after_attempt(_TRIES),
            sleep=lambda _: self.wait_until_ready(),  # The service may be restarting.
            reraise=True,
        )
        send = _while_busy(_BUSY_WAIT_S, time.monotonic() + self._wait_s).wraps(self._read_once)
        try:
            return await after_breaks(send, source, progress)
        except httpx.TransportError as error:
            raise Failure(f"The connection broke ({type(error).__name__}).") from None

    async def _read_once(self, source: Path, progress: Progress) -> Document:
        query = self._options.model_dump(exclude_defaults=True) | {"format": "ndjson"}
        async with self.http.stream("POST", "/v1/read", params=query, content=_chunks(source)) as response:
            if not response.is_success:
                await response.aread()
                raise _REFUSALS.get(response.status_code, Failure)(_cause(response))
            page_count = int(response.headers["x-page-count"])
            wanted = len(self._options.page_numbers(page_count, page_count))
            pages: list[Page] = []
            progress(0, wanted)
            async for line in _lines(response):
                pages.append(Page.model_validate_json(line))
                progress(len(pages), wanted)
        if len(pages) < wanted:
            raise httpx.ReadError("The answer ended early.")
        return assemble(pages, self._options, model=unquote(response.headers["x-model"]), page_count=page_count)


def _while_busy(pause_s: float, deadline: float) -> AsyncRetrying:
    return AsyncRetrying(
        retry=retry_if_exception_type(Busy),
        wait=wait_fixed(pause_s),
        stop=lambda _: time.monotonic() > deadline,
        reraise=True,
    )


async def _lines(response: httpx.Response) -> AsyncIterator[bytearray]:
    """httpx's `aiter_lines` also splits at characters that a page may hold, such as U+2028."""
    line = bytearray()
    async for chunk in response.aiter_bytes():
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield line + end
            line.clear()
        line += rest


async def _chunks(source: Path) -> AsyncIterator[bytes]:
    with await asyncio.to_thread(source.open, "rb") as file:
        while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
            yield chunk


def _cause(response: httpx.Response) -> str:
    try:
        error = response.json()["error"]
        return _ADVICE.get(error["code"], error["message"])
    except (ValueError, KeyError, TypeError):
        return f"{response.url} answered {response.status_code}."
