"""The limits that a request must pass before any work is done for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from deployments.errors import Refusal
from deployments.settings import Settings


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests = 0

    @contextmanager
    def request(self) -> Iterator[None]:
        """Held for the whole of a request, from before its body is read."""
        if self._requests >= self._settings.max_requests:
            raise Refusal("too_many_requests", f"{self._requests} requests are open (`max_requests`). Try again soon.")
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1

    def check_size(self, size: int) -> None:
        if size > self._settings.max_upload_bytes:
            limit = self._settings.max_upload_mb
            raise Refusal("file_too_large", f"The upload is over {limit:g} MB (`max_upload_mb`).")
