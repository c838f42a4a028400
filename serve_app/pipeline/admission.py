"""The limits that a request must pass before any work is done for it."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from deployments.errors import Refusal
from deployments.settings import Settings
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.retries import SHUTTING_DOWN


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests = Counter[str]()  # By key.
        self._idle = asyncio.Event()
        self.is_closed = False

    @contextmanager
    def request(self, caller: Caller) -> Iterator[None]:
        """Held for the whole of a request, from before its body is read."""
        if self.is_closed:
            raise Refusal("unavailable", SHUTTING_DOWN)
        key = caller.key
        _check_room(self._requests.total(), self._settings.max_requests, "`max_requests`")
        _check_room(self._requests[key], self._settings.limits_of(key).max_requests, "this key's `max_requests`")
        self._requests[key] += 1
        self._idle.clear()
        try:
            yield
        finally:
            self._requests -= Counter([key])
            if not self._requests:
                self._idle.set()

    async def close(self, seconds: float) -> None:
        """Lets no more requests in, and waits so long for the open ones to end."""
        self.is_closed = True
        if self._requests:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._idle.wait(), seconds)

    def check_size(self, size: int) -> None:
        if size > self._settings.max_upload_bytes:
            limit = self._settings.max_upload_mb
            raise Refusal("file_too_large", f"The upload is over {limit:g} MB (`max_upload_mb`).")


def _check_room(count: int, limit: int | None, setting: str) -> None:
    if limit and count >= limit:
        raise Refusal("too_many_requests", f"{count} requests are open ({setting}). Try again soon.")
