"""Writing one file's result."""

import base64
import os
import sys
from functools import partial
from pathlib import Path
from urllib.parse import quote

from deployments.core.source_file import SourceFile
from deployments.document.notices import error_line
from deployments.export.format import Format
from deployments.results import Block, Document
from serve_app.cli.plan import Plan, Task
from serve_app.cli.result_folder import incomplete, replace
from serve_app.files.journal import Record
from serve_app.files.walk import PICTURES


def print_result(source: Path, document: Document, format: Format, password: str | None) -> None:
    sys.stdout.buffer.write(_exported(source, document, format, password))
    sys.stdout.buffer.flush()


def save_result(
    work: Plan, task: Task, record: Record, document: Document, format: Format, password: str | None
) -> None:
    """A result with failed pages gets another name, so that the next run tries its file again."""
    assert work.folder and task.target
    folder, partial_result = work.folder, incomplete(task.target)
    errors = [error_line(page) for page in document.pages if page.error]
    record = record._replace(error="\n".join(errors) or None)
    target = partial_result if errors else task.target
    why_kept = work.why_partial_kept if errors else work.why_kept
    if not work.force and (problem := why_kept(task.source, target)):  # A run may take hours.
        raise FileExistsError(problem)
    if errors and (earlier := folder.note_of(target)) and target.exists():
        is_same_reading = (earlier.record.sha256, earlier.record.options) == (record.sha256, record.options)
        if is_same_reading and earlier.record.failed_pages < len(errors):
            return
    if format.links_pictures:
        saved = partial(_with_picture_saved, folder=target.with_suffix(PICTURES))
        document = document.replace(pages=[page.replace(blocks=[*map(saved, page.blocks)]) for page in document.pages])
    folder.write(target, _exported(task.source.path, document, format, password), record, document.model)
    if not errors and os.access(partial_result, os.F_OK) and not work.why_partial_kept(task.source, partial_result):
        folder.remove(partial_result)


def _exported(source: Path, document: Document, format: Format, password: str | None) -> bytes:
    return format.write(
        document, SourceFile(memoryview(source.read_bytes()), password) if format.needs_source else None
    )


def _with_picture_saved(block: Block, folder: Path) -> Block:
    """The picture's `url` becomes a relative link to its file."""
    if not (picture := block.picture):
        return block
    name = Path(picture.name).name
    replace(folder / name, base64.b64decode(picture.url.partition(",")[2]))
    return block.replace(picture=picture.replace(url=quote(os.fsencode(f"{folder.name}/{name}"))))
