"""Writing one file's result."""

import base64
import os
import sys
from pathlib import Path
from urllib.parse import quote

from deployments.results import Document, Picture
from serve_app import exports
from serve_app.cli.plan import PICTURES


def write_result(
    source: Path, target: Path | None, document: Document, format: exports.Format, password: str | None
) -> None:
    """With no `target`, to standard output."""
    if format == "pdf":
        from deployments.export.searchable import searchable_pdf  # It takes a second to import.

        data = searchable_pdf(memoryview(source.read_bytes()), password, document)
    elif format == "markdown" and target:
        data = _markdown_beside_pictures(document, target.with_suffix(PICTURES)).encode()
    else:
        data = exports.WRITERS[format](document).encode()
    if target:
        _replace(target, data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _markdown_beside_pictures(document: Document, folder: Path) -> str:
    def saved(picture: Picture) -> str:
        name = Path(picture.name).name
        _replace(folder / name, base64.b64decode(picture.url.partition(",")[2]))
        return quote(os.fsencode(f"{folder.name}/{name}"))

    return exports.to_markdown(document, saved)


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".sunray-{os.getpid()}.part")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
