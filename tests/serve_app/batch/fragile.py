"""Faults for Ray to set up in each worker, as a config's `worker_process_setup_hook`."""

import atexit
import os
import signal
import time

from serve_app.batch.reading import FileReader

TOO_BIG = "huge.pdf"


def set_up():
    read = FileReader.read

    async def read_or_die(self, task):
        atexit.register(_hang)
        if task.entry.name == TOO_BIG:
            os.kill(os.getpid(), signal.SIGKILL)  # As the kernel does when memory runs out.
        return await read(self, task)

    FileReader.read = read_or_die


def _hang():
    """As Ray Data's workers now and then do while they exit."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(300)
