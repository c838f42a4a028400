"""A rasterizer's open files. Opening takes time in proportion to a file's length, so it is not done for every page."""

import time
from collections.abc import Callable

from cachetools import TTLCache

from deployments.core.images import ImageFile
from deployments.rasterizer.file import File

_BYTES, _IDLE_S = 512 * 2**20, 30
_MIN_WEIGHT = _BYTES // 64  # An open file holds little itself, but keeps its upload in the object store.
_PARSED_AT_ONCE = 4  # Files that are slow to open. However large, so many do not push each other out.


class OpenFiles:
    def __init__(self) -> None:
        self._opening_s = 0.0
        self._files: TTLCache[str, File] = TTLCache(_BYTES, _IDLE_S, self._clock, _weight)

    def get(self, id: str, open_file: Callable[[], File]) -> File:
        if not (file := self._files.get(id)):
            start = time.monotonic()
            try:
                file = open_file()
            finally:
                self._opening_s += time.monotonic() - start
        self.keep(id, file)
        return file

    def keep(self, id: str, file: File) -> None:
        self._files[id] = file

    def expire(self) -> None:
        self._files.expire()

    def _clock(self) -> float:
        """It stands still while a file is opened. Or one that takes a minute would have all the others expire."""
        return time.monotonic() - self._opening_s


def _weight(file: File) -> int:
    """An image that is larger than the whole cache is kept alone."""
    most = _BYTES if isinstance(file, ImageFile) else _BYTES // _PARSED_AT_ONCE
    return min(max(file.held_bytes, _MIN_WEIGHT), most)
