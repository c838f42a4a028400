"""The store of a service whose config names none. Services on one machine differ by their port, so it does too.

The folder that has the application's bare name, which is where every release has kept jobs, goes to the first port
that uses it.
"""

import os
from contextlib import suppress
from pathlib import Path

from serve_app.jobs.filesystem import Filesystem

_PORT = "port"  # The file in that folder which says whose it is.


def first_folder(application: str) -> str:
    return str(Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "sunray", application))


def folder_of(application: str, port: int) -> str:
    """Writes nothing."""
    first = first_folder(application)
    with suppress(OSError):
        if Path(first, _PORT).read_bytes().strip() != str(port).encode():
            return f"{first}@{port}"
    return first


def claim_folder(application: str, port: int) -> str:
    with suppress(OSError):  # A service whose home cannot be written still answers requests.
        files = Filesystem(first_folder(application))
        files.make_folder("")
        files.write_once(_PORT, str(port).encode())
    return folder_of(application, port)
