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
_CONNECT_TIMEOUT_S, _HEALTH_TIMEOUT_S = 10, 30  # A page itself may take any time.
_PASSING = ("too_many_requests", "unavailable")
# For answers that are not in Sunray's shape, such as a proxy's.
_CODES = {
    401: "invalid_api_key",
    413: "file_too_large",
    429: "too_many_requests",
    **dict.fromkeys((502, 503, 504), "unavailable"),
}


class Unreachable(ConnectionError):
    """No Sunray answers at the URL."""


class Broken(ConnectionError):
    """The connection broke in the middle of a call."""


class Http:
    def __init__(self, url: str, key: str, wait_s: float) -> None:
        self._wait_s, self._last_success = wait_s, 0.0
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
        first_failure, breaks = None, 0

        def is_worth_another_try(error: BaseException) -> bool:
            nonlocal first_failure, breaks
            if isinstance(error, Broken):
                breaks += 1
                if breaks < _BREAKS:
                    self.wait_until_ready()  # The service may be restarting.
                return breaks < _BREAKS
            since = first_failure = first_failure or time.monotonic()
            code = error.code if isinstance(error, Refusal) else None
            if code == "too_many_requests":  # It may be this client's other calls that fill the service.
                since = max(since, self._last_success)
            return (isinstance(error, Unreachable) or code in _PASSING) and time.monotonic() < since + self._wait_s

        wait = wait_exponential(multiplier=_FIRST_WAIT_S, max=_MAX_WAIT_S)
        result = Retrying(retry=retry_if_exception(is_worth_another_try), wait=wait)(call)
        self._last_success = time.monotonic()
        return result

    def wait_until_ready(self) -> None:
        def check() -> None:
            try:
                self.send("GET", "/health", timeout=_HEALTH_TIMEOUT_S)
            except (Refusal, Broken) as problem:
                raise Unreachable(str(problem)) from None

        self.retrying(check)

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
    if response.status_code == httpx.codes.NOT_FOUND:  # As Serve answers until the application is deployed.
        return Unreachable(said)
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
