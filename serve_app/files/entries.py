"""A file as a listing gives it."""

import hashlib
from dataclasses import dataclass
from typing import IO, Any, Self

from serve_app.files.locations import as_text, cause_of, locate
from serve_app.files.whole import BLOCK

# What the filesystems call the thing that changes with a file, the surest first.
_STAMPS = "ETag", "etag", "generation", "mtime", "LastModified", "last_modified"


@dataclass(frozen=True)
class Entry:
    location: str
    name: str  # Its place within the source, and so among the results.
    size: int | None = None
    version: str | None = None
    problem: str | None = None  # Why it cannot be read, if that is known already.
    is_required: bool = True  # Not if it was only found in a folder, and may well be no document.

    @classmethod
    def of(cls, location: str, name: str, info: dict[str, Any] | None = None) -> Self:
        """Asks the filesystem, unless a listing has given the `info`."""
        name = as_text(name)
        try:
            if info is None:
                filesystem, path = locate(location)
                info = filesystem.info(path)
        except Exception as error:
            return cls(location, name, problem=cause_of(error))
        if info["type"] == "directory" and info.get("islink"):
            return cls(location, name, problem="It is a link to a folder, and those are not followed.")
        if info["type"] != "file":
            return cls(location, name, problem="It is a folder, or something else that is not a file.")
        stamp = next((str(info[key]).strip('"') for key in _STAMPS if info.get(key)), None)
        return cls(location, name, info["size"], stamp)

    @property
    def path(self) -> str:
        return as_text(self.location)

    def sha256(self, copy: IO[bytes] | None = None) -> str:
        filesystem, path = locate(self.location)
        digest = hashlib.sha256()
        with filesystem.open(path, "rb", block_size=BLOCK) as file:
            while block := file.read(BLOCK):
                digest.update(block)
                if copy:
                    copy.write(block)
        return digest.hexdigest()
