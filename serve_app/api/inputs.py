"""The ways in which a file or its password reaches an API."""

import asyncio
import base64
import re
import zlib
from collections.abc import AsyncIterator
from typing import Annotated

import httpx
from fastapi import Depends, Header

from deployments.errors import Refusal
from deployments.options import Options
from serve_app.files.spool import Data, spooled
from serve_app.pipeline.admission import check_temporary_room
from serve_app.pipeline.hosts import check_host, is_web_url
from serve_app.pipeline.pipeline import Pipeline

BINARY = {"type": "string", "format": "binary"}

_DATA_URL = re.compile(r"(?i)\s*data:([^,]{0,1000}),")
_MAX_KEY = 500  # Characters of an `Idempotency-Key`, which is a label.
_MAX_REDIRECTS = 5
_SLICE = 2**20  # Bytes that are decoded or inflated at once, in a few milliseconds.
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


async def _password(
    x_document_password: Annotated[str | None, Header(description="For a locked file.")] = None,
) -> str | None:
    """Starlette reads headers as Latin-1, but a shell sends a password in UTF-8."""
    return x_document_password and x_document_password.encode("latin-1").decode(errors="replace")


Password = Annotated[str | None, Depends(_password)]
IdempotencyKey = Annotated[
    str | None, Header(max_length=_MAX_KEY, description="A request that is sent again gives the same job.")
]


async def from_base64(text: str) -> bytes:
    """Bare or in a data URL, in either alphabet, with or without line breaks and padding."""
    header = _DATA_URL.match(text)
    parts, rest = [], ""
    try:
        for start in range(header.end() if header else 0, len(text), _SLICE):
            letters = rest + "".join(text[start : start + _SLICE].split()).rstrip("=")
            whole = len(letters) - len(letters) % 4
            parts.append(base64.b64decode(letters[:whole], altchars="-_", validate=True))
            rest = letters[whole:]
            await asyncio.sleep(0)  # A large file takes seconds, in which other requests must go on.
        return b"".join([*parts, base64.b64decode(rest + "=" * (-len(rest) % 4), altchars="-_", validate=True)])
    except ValueError:
        raise Refusal("invalid_request", "The file is neither base64 nor a data URL that holds base64.") from None


async def from_url(url: str, pipeline: Pipeline) -> Data:
    if re.match(r"(?i)\s*data:", url):
        return await from_base64(url)
    seconds = pipeline.settings.download_timeout_s
    try:
        async with asyncio.timeout(seconds):
            return await _download(httpx.URL(url), pipeline)
    except TimeoutError:
        raise Refusal("download_failed", f"The download took over {seconds:g} s (`download_timeout_s`).") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, zlib.error) as error:
        raise Refusal("download_failed", f"The file could not be downloaded ({type(error).__name__}).") from None


def data_url_type(url: str) -> str | None:
    header = _DATA_URL.match(url)
    return header[1] if header else None


def for_url(options: Options, url: str) -> Options:
    """As `Options.for_file`. The type that a server gives is not taken, since it may be that of a login page."""
    if media_type := data_url_type(url):
        return options.for_file(None, media_type)
    return options.for_file(re.split("[?#]", url, maxsplit=1)[0].split("/", 3)[-1])


async def _download(url: httpx.URL, pipeline: Pipeline) -> Data:
    for _ in range(_MAX_REDIRECTS + 1):
        _check(url, pipeline.settings.allowed_hosts)
        async with (
            httpx.AsyncClient(timeout=None, trust_env=False, headers={"Accept-Encoding": "identity"}) as client,
            client.stream("GET", url) as response,
        ):
            if response.next_request:
                url = response.next_request.url
                continue
            if not response.is_success:
                raise Refusal("download_failed", f"{url.host} answered {response.status_code}.")
            pipeline.admission.check_size(int(response.headers.get("content-length", 0)))
            return await spooled(_within_limit(_inflated(response), pipeline))
    raise Refusal("download_failed", f"The URL redirects more than {_MAX_REDIRECTS} times.")


async def _inflated(response: httpx.Response) -> AsyncIterator[bytes]:
    """A slice at a time. httpx would inflate each chunk whole, to a thousand times its size."""
    encoding = response.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise Refusal("download_failed", f"{response.url.host} sent the file in an encoding that was not asked for.")
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    async for chunk in response.aiter_raw():
        if encoding == "identity":
            yield chunk
        else:
            yield inflater.decompress(chunk, _SLICE)
            while piece := inflater.decompress(inflater.unconsumed_tail, _SLICE):
                yield piece


async def _within_limit(chunks: AsyncIterator[bytes], pipeline: Pipeline) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        pipeline.admission.check_size(size := size + len(chunk))
        check_temporary_room(size)
        yield chunk


def _check(url: httpx.URL, allowed: list[str]) -> None:
    if not is_web_url(url):
        raise Refusal("url_not_allowed", "Send the file in a data URL (data:image/png;base64,...). No path is opened.")
    check_host(url, allowed, "Send a data URL instead.")
