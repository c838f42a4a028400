"""Writing one file's result."""

import base64
import os
import sys
from pathlib import Path
from urllib.parse import quote

from deployments.core.source_file import SourceFile
from deployments.export.format import Format
from deployments.results import Document
from serve_app.cli.plan import PICTURES


def write_result(source: Path, target: Path | None, document: Document, format: Format, password: str | None) -> None:
    """With no `target`, to standard output."""
    if format.links_pictures and target:
        _save_pictures(document, target.with_suffix(PICTURES))
    file = SourceFile(memoryview(source.read_bytes()), password) if format.needs_source else None
    data = format.write(document, file)
    if target:
        _replace(target, data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _save_pictures(document: Document, folder: Path) -> None:
    """Each picture's `url` becomes a relative link to its file."""
    for picture in filter(None, (block.picture for page in document.pages for block in page.blocks)):
        name = Path(picture.name).name
        _replace(folder / name, base64.b64decode(picture.url.partition(",")[2]))
        picture.url = quote(os.fsencode(f"{folder.name}/{name}"))


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".sunray-{os.getpid()}.part")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
