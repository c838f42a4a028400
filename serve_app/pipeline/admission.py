"""The limits that a request must pass before any work is done for it."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from deployments.errors import Refusal
from deployments.settings import Settings
from serve_app.files.spool import IN_MEMORY
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.resources import has_disk_for, memory_bytes
from serve_app.pipeline.retries import SHUTTING_DOWN

_MEMORY_SHARE = 0.25  # For open requests, by default. Readers and Ray's object store may be on the same machine.


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests = Counter[str]()  # By key.
        self._memory_mb = settings.max_request_memory_mb or memory_bytes() * _MEMORY_SHARE // 2**20
        self._held = 0  # Bytes of that.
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

    @contextmanager
    def memory(self) -> Iterator[Callable[[int], None]]:
        """Gives a function by which a request says how much it needs by now. A small one needs none of the budget."""
        own = 0

        def hold(size: int) -> None:
            nonlocal own
            size, limit = max(size - IN_MEMORY, own), f"{self._memory_mb:g} MB of memory (`max_request_memory_mb`)"
            if size > self._memory_mb * 2**20:
                raise Refusal("file_too_large", f"This body needs over {limit}. Send the file as it is, not in base64.")
            if self._held - own + size > self._memory_mb * 2**20:
                raise Refusal("too_many_requests", f"The open requests would need over {limit}. Try again soon.")
            self._held, own = self._held - own + size, size

        try:
            yield hold
        finally:
            self._held -= own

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


def check_temporary_room(size: int, still_to_come: int = 0) -> None:
    """For an upload or a download of `size` so far. A small one stays in memory."""
    if size > IN_MEMORY and not has_disk_for(still_to_come, Path(tempfile.gettempdir())):
        raise Refusal("storage_full", "The service's disk for temporary files is nearly full. Try again later.")


def _check_room(count: int, limit: int | None, setting: str) -> None:
    if limit and count >= limit:
        raise Refusal("too_many_requests", f"{count} requests are open ({setting}). Try again soon.")
