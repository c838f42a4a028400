"""Work in native code, which cannot be interrupted and may hold the GIL."""

import asyncio
import faulthandler
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_lock = threading.Lock()  # PyMuPDF is not thread-safe.


@contextmanager
def native_work(seconds: float) -> Iterator[None]:
    """Ends the process if the work takes too long. Serve then starts a new replica, and the pipeline tries again."""
    with _lock:
        faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__ or sys.stderr)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


class NativeThread:
    """Does `native_work` off the event loop. Work that is cancelled while it waits here is never started."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._thread = ThreadPoolExecutor(1)  # Always the same thread, whose buffers stay warm.

    def run(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.wrap_future(self._thread.submit(native_work(self._seconds)(work)))
