import threading

import numpy as np
from cachetools import TTLCache
from numpy.typing import NDArray

from deployments.errors import Refusal
from deployments.rasterizer.files import File, open_file
from deployments.rasterizer.raster import Raster
from deployments.rasterizer.sizing import Sizing


class Rasterizer:
    """Draws pages. `key` names one upload, whose `data` is read in place in the object store."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # PyMuPDF is not thread-safe.
        # Opening takes time in proportion to a file's length, so it must not be done for every page.
        self._files: TTLCache[str, File] = TTLCache(maxsize=8, ttl=30)

    def count_pages(self, key: str, data: NDArray[np.uint8], password: str | None) -> int | Refusal:
        with self._lock:
            try:
                return self._open(key, data, password).page_count
            except Refusal as refusal:
                return refusal  # Raised, Serve would log a sender's mistake as our crash.

    def render(self, key: str, data: NDArray[np.uint8], password: str | None, number: int, sizing: Sizing) -> Raster:
        with self._lock:
            return self._open(key, data, password).render(number, sizing)

    def check_health(self) -> None:
        """Serve calls this on a timer, which lets an idle replica release the files that it holds."""
        if self._lock.acquire(blocking=False):
            self._files.expire()
            self._lock.release()

    def _open(self, key: str, data: NDArray[np.uint8], password: str | None) -> File:
        file = self._files[key] = self._files.get(key) or open_file(data.data, password)
        return file
