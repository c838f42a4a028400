"""Reading a file through `/v1/read`, a page at a time."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from urllib.parse import unquote

import httpx

from deployments.options import Options
from deployments.results import Document, Page

_TRIES = 3  # For a file whose connection breaks.
_ADVICE = {
    "invalid_api_key": "The service needs its key, in SUNRAY_API_KEY.",
    "password_required": "The PDF needs a password. Give it with --password.",
}


class Unusable(Exception):
    """The service will read no file at all."""


class Failure(Exception):
    """One file could not be read."""


class Client:
    def __init__(self, url: str, options: Options, password: str | None, wait_s: float) -> None:
        self.password, self._options, self._wait_s = password, options, wait_s
        headers = {"X-API-Key": os.environ.get("SUNRAY_API_KEY", "").strip(), "X-Document-Password": password or ""}
        try:
            self.http = httpx.AsyncClient(
                base_url=url if "://" in url else f"http://{url}",
                headers={name.encode(): value.encode() for name, value in headers.items() if value},
                timeout=httpx.Timeout(None, connect=10),
                limits=httpx.Limits(max_connections=None),
                trust_env=False,
            )
        except httpx.InvalidURL as error:
            raise Unusable(f"{url} is not a URL: {error}") from None

    async def wait_until_ready(self) -> None:
        deadline = time.monotonic() + self._wait_s
        while True:
            try:
                status = (await self.http.get("/health", timeout=30)).status_code
                if status == 200:
                    return
                cause = f"its /health answers {status}"
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
            if time.monotonic() > deadline:
                raise Unusable(f"{self.http.base_url} is not ready after {self._wait_s:g} s (--wait): {cause}")
            await asyncio.sleep(0.5)

    async def read(self, source: Path, progress: Callable[[int, int], None]) -> Document:
        """`progress` is told how many pages have come, and how many there will be."""
        deadline, breaks = time.monotonic() + self._wait_s, 0
        while True:
            try:
                query = self._options.model_dump(exclude_defaults=True) | {"format": "ndjson"}
                async with self.http.stream("POST", "/v1/read", params=query, content=_chunks(source)) as response:
                    if response.is_success:
                        return await self._document(response, progress)
                    await response.aread()
                if response.status_code not in (429, 503) or time.monotonic() > deadline:
                    raise (Unusable if response.status_code in (401, 404) else Failure)(_cause(response))
                await asyncio.sleep(2)
            except httpx.TransportError as error:
                if (breaks := breaks + 1) == _TRIES:
                    raise Failure(f"The connection broke ({type(error).__name__}).") from None
                await self.wait_until_ready()

    async def _document(self, response: httpx.Response, progress: Callable[[int, int], None]) -> Document:
        count = int(response.headers["x-page-count"])
        document = Document(model=unquote(response.headers["x-model"]), page_count=count, pages=[])
        progress(0, wanted := len(self._options.page_numbers(count, count)))
        line = bytearray()
        async for chunk in response.aiter_bytes():  # `aiter_lines` also splits at characters that a page may hold.
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                document.pages.append(Page.model_validate_json(line + end))
                line.clear()
            line += rest
            progress(len(document.pages), wanted)
        if len(document.pages) < wanted:
            raise httpx.ReadError("The answer ended early.")
        return document


async def _chunks(source: Path) -> AsyncIterator[bytes]:
    with await asyncio.to_thread(source.open, "rb") as file:
        while chunk := await asyncio.to_thread(file.read, 2**20):
            yield chunk


def _cause(response: httpx.Response) -> str:
    try:
        error = response.json()["error"]
        return _ADVICE.get(error["code"], error["message"])
    except (ValueError, KeyError, TypeError):
        return f"{response.url} answered {response.status_code}."
