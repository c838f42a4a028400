"""Writing one file's result."""

import base64
import os
import sys
from functools import partial
from pathlib import Path
from urllib.parse import quote

import fsspec

from deployments.core.source_file import SourceFile
from deployments.export.format import Format
from deployments.results import Block, Document
from serve_app.cli.plan import PICTURES
from serve_app.files.whole import write_whole


def write_result(source: Path, target: Path | None, document: Document, format: Format, password: str | None) -> None:
    """With no `target`, to standard output."""
    if format.links_pictures and target:
        saved = partial(_with_picture_saved, folder=target.with_suffix(PICTURES))
        document = document.replace(pages=[page.replace(blocks=[*map(saved, page.blocks)]) for page in document.pages])
    file = SourceFile(memoryview(source.read_bytes()), password) if format.needs_source else None
    data = format.write(document, file)
    if target:
        _replace(target, data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _with_picture_saved(block: Block, folder: Path) -> Block:
    """The picture's `url` becomes a relative link to its file."""
    if not (picture := block.picture):
        return block
    name = Path(picture.name).name
    _replace(folder / name, base64.b64decode(picture.url.partition(",")[2]))
    return block.replace(picture=picture.replace(url=quote(os.fsencode(f"{folder.name}/{name}"))))


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(fsspec.filesystem("file"), str(path.absolute()), data)
