import faulthandler
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()


@contextmanager
def native_work(seconds: float) -> Iterator[None]:
    """Runs one thread at a time, as PyMuPDF requires, and ends the process if that takes too long.

    Native code cannot be interrupted, and may hold the GIL. Serve starts a new replica, and the pipeline tries again.
    """
    with _lock:
        faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__ or sys.stderr)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
