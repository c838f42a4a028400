"""Local paths and fsspec URLs, told apart in one place."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import fsspec
from fsspec import AbstractFileSystem

from deployments.errors import Refusal

_URL = re.compile(r"[A-Za-z][\w+.:-]+://")


def is_url(location: str) -> bool:
    return bool(_URL.match(location))


def normalized(location: str) -> str:
    """A URL as it is, or an absolute path. However a folder is reached, its files then have the same names."""
    if is_url(location) and not location.startswith("file://"):
        return location.rstrip("/")
    return str(Path(location.removeprefix("file://")).expanduser().resolve())


def locate(location: str) -> tuple[AbstractFileSystem, str]:
    """The filesystem of a `normalized` location, and the path within it."""
    if not is_url(location):
        return fsspec.filesystem("file"), location
    if urlsplit(location).password:  # It would be written into every row.
        raise Refusal("bad_request", "A URL must hold no password; fsspec takes credentials from the environment.")
    try:
        filesystem, path = fsspec.url_to_fs(location, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise Refusal("bad_request", f"{location} cannot be opened: {error}") from None
    return filesystem, path


def is_within(location: str, folder: str) -> bool:
    """Or is the folder itself. Both are `normalized`."""
    return f"{location}/".startswith(f"{folder.rstrip('/')}/")


def as_text(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which no table takes. They become escapes such as `\\xe9`."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def from_text(name: str) -> str:
    """A local path that `as_text` gave, as the system takes it."""
    if os.path.lexists(name):
        return name
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: os.fsdecode(bytes.fromhex(byte[1])), name)


def is_denied(error: Exception) -> bool:
    """Whether a store answered, and said no. Each of fsspec's filesystems has its own way to tell."""
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return isinstance(error, PermissionError) or status in (401, 403) or str(error).startswith("Forbidden")


def cause_of(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "There is no such file."
    said = str(error).partition("\nRequestId:")[0]  # Azure adds its whole answer.
    return as_text(getattr(error, "strerror", None) or said.strip() or type(error).__name__)
