from deployments.core.source_file import SourceFile
from deployments.export.format import Format
from deployments.results import Document, Page


def _write_json(document: Document, _: SourceFile | None) -> bytes:
    return document.model_dump_json().encode()


def _write_ndjson(document: Document, _: SourceFile | None) -> bytes:
    return b"".join(map(_line, document.pages))


def _line(page: Page) -> bytes:
    return page.model_dump_json().encode() + b"\n"


JSON = Format(name="json", title="JSON", media_type="application/json", suffix=".json", write=_write_json)
NDJSON = Format(
    name="ndjson",
    title="NDJSON",
    media_type="application/x-ndjson",
    suffix=".ndjson",
    write=_write_ndjson,
    write_page=_line,
)
