"""Calls to the service, tried again while it is busy or out of reach."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import httpx
from tenacity import Retrying, retry_if_exception, wait_exponential

from deployments.errors import Refusal

T = TypeVar("T")

_BREAKS = 3  # Of a connection, before a call is given up. It may be the file that breaks it.
_FIRST_WAIT_S, _MAX_WAIT_S = 0.25, 2  # Between tries. The last is what the service's Retry-After asks for a 429.
_CONNECT_TIMEOUT_S = 10  # A page itself may take any time.
_PASSING = ("too_many_requests", "unavailable")
# For answers that are not in Sunray's shape, such as a proxy's.
_CODES = {
    401: "invalid_api_key",
    404: "not_found",
    413: "file_too_large",
    429: "too_many_requests",
    **dict.fromkeys((502, 503, 504), "unavailable"),
}


class Unreachable(ConnectionError):
    """Nothing answers at the URL."""


class Broken(ConnectionError):
    """The connection broke in the middle of a call."""


class Http:
    def __init__(self, url: str, key: str, wait_s: float) -> None:
        self.wait_s = wait_s
        try:
            self.client = httpx.Client(
                base_url=url if "://" in url else f"http://{url}",
                headers={b"X-API-Key": key.encode()} if key else {},
                timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S),
                limits=httpx.Limits(max_connections=None),
                trust_env=False,
            )
        except httpx.InvalidURL as error:
            raise Unreachable(f"{url} is not a URL: {error}") from None

    def retrying(self, call: Callable[[], T]) -> T:
        deadline, breaks = None, 0

        def is_worth_another_try(error: BaseException) -> bool:
            nonlocal deadline, breaks
            if isinstance(error, Broken):
                breaks += 1
                return breaks < _BREAKS
            deadline = deadline or time.monotonic() + self.wait_s
            may_pass = isinstance(error, Unreachable) or (isinstance(error, Refusal) and error.code in _PASSING)
            return may_pass and time.monotonic() < deadline

        wait = wait_exponential(multiplier=_FIRST_WAIT_S, max=_MAX_WAIT_S)
        return Retrying(retry=retry_if_exception(is_worth_another_try), wait=wait)(call)

    def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        """One try."""
        with self.stream(method, path, **request) as response:
            response.read()
        return response

    @contextmanager
    def stream(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        """One try."""
        try:
            with self.client.stream(method, path, **request) as response:
                if not response.is_success:
                    response.read()
                    raise _refusal(response)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol) as error:
            raise Unreachable(f"{self.client.base_url} does not answer: {error}") from None
        except httpx.TransportError as error:
            raise Broken(f"The connection broke ({type(error).__name__}).") from None


def _refusal(response: httpx.Response) -> Exception:
    with suppress(ValueError, KeyError, TypeError):
        error = response.json()["error"]
        return Refusal(error["code"], error["message"])
    said = f"{response.url.copy_with(query=None)} answered {response.status_code}."
    return Refusal(
        _CODES.get(response.status_code, "bad_request" if response.is_client_error else "engine_failed"), said
    )


def lines(response: httpx.Response) -> Iterator[bytearray]:
    """httpx's `iter_lines` also splits at characters that a page may hold, such as U+2028."""
    line = bytearray()
    for chunk in response.iter_bytes():
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield line + end
            line.clear()
        line += rest
