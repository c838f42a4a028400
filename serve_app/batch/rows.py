"""A file's row. It travels as a line of JSON, which `SCHEMA` turns into Parquet."""

from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa
from pydantic import BaseModel

from deployments.document.notices import error_line, warning_lines
from deployments.export.markdown import MARKDOWN
from deployments.results import Document
from serve_app.files.entries import Entry

NOT_READ = "Not read: "  # Begins the `error` of a file that is not for reading, and so has not failed.

_TEXT, _NUMBER = pa.string(), pa.int32()
_PAGE = {"number": _NUMBER, "width": _NUMBER, "height": _NUMBER, "source": _TEXT, "attachment": _TEXT}
_BLOCK = {
    "page": _NUMBER,
    "id": _TEXT,
    "label": _TEXT,
    "bbox": pa.list_(_NUMBER),
    "html": _TEXT,
    "text": _TEXT,
    "confidence": pa.float64(),
    "level": _NUMBER,
    "continues": _TEXT,
}
SCHEMA = pa.schema(
    {
        "path": _TEXT,
        "name": _TEXT,
        "size": pa.int64(),
        "sha256": _TEXT,
        "version": _TEXT,
        "model": _TEXT,
        "page_count": _NUMBER,
        "title": _TEXT,
        "markdown": _TEXT,
        "pages": pa.list_(pa.struct(_PAGE)),
        "blocks": pa.list_(pa.struct(_BLOCK)),
        "warnings": pa.list_(_TEXT),
        "error": _TEXT,
    }
)


class Row(BaseModel):
    path: str
    name: str
    size: int | None
    sha256: str | None = None
    version: str | None
    model: str | None = None
    page_count: int | None = None
    title: str | None = None
    markdown: str | None = None
    pages: list[dict[str, Any]] = []
    blocks: list[dict[str, Any]] = []
    warnings: list[str] = []
    error: str | None = None

    @classmethod
    def of(cls, entry: Entry) -> Self:
        error = entry.problem and (entry.problem if entry.is_required else NOT_READ + entry.problem)
        return cls(path=entry.path, name=entry.name, size=entry.size, version=entry.version, error=error)

    def describe(self, document: Document) -> None:
        self.model, self.page_count, self.title = document.model, document.page_count, document.title
        self.pages = [page.model_dump(include=set(_PAGE)) for page in document.pages]
        self.warnings = [line for page in document.pages for line in warning_lines(page)]
        self.error = "\n".join(error_line(page) for page in document.pages if page.error) or None

    def add_text(self, document: Document) -> None:
        self.markdown = MARKDOWN.write(document, None).decode()
        self.blocks = [
            {field: page.number if field == "page" else getattr(block, field) for field in _BLOCK}
            for page in document.pages
            for block in page.blocks
        ]


@dataclass(frozen=True)
class Outcome:
    """A row, with what the driver must know of it without parsing it."""

    line: bytes  # Empty if the file keeps its earlier row.
    path: str
    pages: int
    is_warned: bool
    error: str | None
    outage: str | None  # What befell it, if that may befall every file: it "found no reader".
    shard: int | None = None  # That holds the row which this one replaces.

    @classmethod
    def of(cls, row: Row, outage: str | None = None, shard: int | None = None) -> Self:
        line = row.model_dump_json().encode() + b"\n"
        return cls(line, row.path, len(row.pages), bool(row.warnings), row.error, outage, shard)


def is_not_read(error: str | None) -> bool:
    return (error or "").startswith(NOT_READ)
