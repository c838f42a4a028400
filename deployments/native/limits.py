"""How much one upload may unpack to. A mail's attachments count together."""

import io
from collections import Counter
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from deployments.errors import Refusal
from deployments.native.kinds import Kind

MAX_UNPACKED_MB = 1024  # The libraries hold every part in memory.
MAX_XML_MB = 100  # Parsing this much takes up to a minute, and a rasterizer is taken for hung after two.
MAX_TEXT_MB, MAX_MARKDOWN_MB = 20, 5  # So much dense HTML, or Markdown, takes as long.
MAX_PARTS = 50_000  # Ten for each of 5,000 slides.
MAX_CELLS = 10_000_000  # In all of a file's tables, empty ones too. A few wide or scattered ones make a vast table.

_HEAD = 4096  # Bytes of a part, enough to tell its kind.


class Allowance:
    """Each method raises `Refusal`, and counts nothing, for what would pass a limit."""

    def __init__(self) -> None:
        self._used = Counter[str]()

    @property
    def xml_bytes(self) -> int:
        return self._used["xml"]

    def add_archive(self, stream: io.BytesIO) -> None:
        """Goes by the sizes that the archive states, which `zipfile` does not read beyond."""
        archive = ZipFile(stream)
        parts = archive.infolist()
        sizes = {"parts": len(parts), "unpacked": sum(part.file_size for part in parts)}
        self._check(sizes)
        if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
            raise BadZipFile("Office knows no other compression.")
        self._add(sizes | {"xml": sum(part.file_size for part in parts if _is_xml(archive, part))})

    def add_text(self, size: int, kind: Kind) -> None:
        self._add({"markdown": size if kind == "markdown" else 0, "text": size})

    def add_cells(self, count: int) -> None:
        self._add({"cells": count})

    def _add(self, amounts: dict[str, int]) -> None:
        self._check(amounts)
        self._used.update(amounts)

    def _check(self, amounts: dict[str, int]) -> None:
        limits = {
            "parts": (MAX_PARTS, f"has more than {MAX_PARTS:,} parts"),
            "unpacked": (MAX_UNPACKED_MB * 2**20, f"unpacks to more than {MAX_UNPACKED_MB} MB"),
            "xml": (MAX_XML_MB * 2**20, f"unpacks to more than {MAX_XML_MB} MB of XML"),
            "text": (MAX_TEXT_MB * 2**20, f"has more than {MAX_TEXT_MB} MB of text"),
            "markdown": (MAX_MARKDOWN_MB * 2**20, f"has more than {MAX_MARKDOWN_MB} MB of Markdown"),
            "cells": (MAX_CELLS, f"has more than {MAX_CELLS:,} cells"),
        }
        for name, amount in amounts.items():
            limit, excess = limits[name]
            if self._used[name] + amount > limit:
                raise Refusal("file_too_large", f"The file {excess}.")


def _is_xml(archive: ZipFile, part: ZipInfo) -> bool:
    """A part may have any name, so this looks at what follows its byte order mark and spaces."""
    with archive.open(part) as content:
        return content.read(_HEAD).lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] in (b"<", b"")
