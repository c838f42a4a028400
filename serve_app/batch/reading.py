"""One file, from its source to its row, through the service's own pipeline."""

import asyncio
import errno
from contextlib import suppress

from deployments.errors import Refusal
from deployments.export.format import Format
from deployments.results import Document
from serve_app.batch.destination import Destination, contained
from serve_app.batch.order import BatchError, Order
from serve_app.batch.rows import NOT_READ, Outcome, Row
from serve_app.batch.task import Task
from serve_app.files.entries import Entry
from serve_app.files.kinds import is_skipped, skipped_by_name
from serve_app.files.locations import cause_of, is_denied
from serve_app.files.spool import new_spool, size_of
from serve_app.pipeline.callers import INSIDER
from serve_app.pipeline.pipeline import Pipeline
from serve_app.pipeline.router import Upload

_BAD_NAME = errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EINVAL, errno.EILSEQ


class _NotFetched(Exception):
    """Through no fault of the file."""

    def __init__(self, error: Exception) -> None:
        super().__init__(f"It could not be fetched, so the next run tries it again: {cause_of(error)}")
        self.is_outage = not (isinstance(error, FileNotFoundError) or is_denied(error))


class FileReader:
    def __init__(self, pipeline: Pipeline, order: Order) -> None:
        self._pipeline, self._order, self._destination = pipeline, order, Destination(order.destination)
        self._needs_pixels = bool(order.export and order.export.needs_source)

    async def read(self, task: Task) -> Outcome:
        """Whatever is wrong with the file goes in its row. Only a destination that takes no results raises."""
        entry, export = task.entry, self._order.export
        row, result, outage = Row.of(entry), None, None
        if reason := skipped_by_name(entry.name, entry.is_required, self._needs_pixels):
            row.error = NOT_READ + reason
        if row.error:
            return task.outcome(row)
        try:
            upload = await self._accept(entry, row)
            document = await self._pipeline.document(upload)
            row.describe(document)
            if export:
                result = await self._pipeline.export(document, export, upload)
            else:
                await asyncio.to_thread(row.add_text, document)
            outage = "found no reader" if _is_outage(document) else None
        except _NotFetched as error:
            row.error, row.size, row.version = str(error), None, None  # So that the row stands for no file.
            outage = "could not be fetched" if error.is_outage else None
        except Exception as error:
            row.error = (NOT_READ if is_skipped(error, entry.is_required, self._needs_pixels) else "") + cause_of(error)
            outage = "found no reader" if isinstance(error, Refusal) and error.code == "unavailable" else None
        if export and not task.keeps_earlier(row, outage):
            await asyncio.to_thread(self._save, row, export, result)
        return await asyncio.to_thread(task.outcome, row, outage)

    async def _accept(self, entry: Entry, row: Row) -> Upload:
        self._pipeline.admission.check_size(entry.size or 0)
        with new_spool() as spool:
            try:
                row.sha256 = await asyncio.to_thread(entry.sha256, spool)
            except Exception as error:  # Each filesystem has errors of its own.
                raise _NotFetched(error) from None
            row.size = size_of(spool)
            options = self._order.options.for_file(entry.name)
            return await self._pipeline.accept(spool, options, INSIDER, self._order.password)

    def _save(self, row: Row, export: Format, result: bytes | None) -> None:
        """Before its row is written. If that never happens, the next run writes the same name again."""
        whole, incomplete = (f"{contained(row.name)}{mark}{export.suffix}" for mark in ("", ".incomplete"))
        target = None if result is None else incomplete if row.error else whole
        try:
            if target and result is not None:
                self._destination.write(target, result)
        except Exception as error:
            if getattr(error, "errno", None) not in _BAD_NAME:
                raise BatchError(f"{self._destination.location} takes no results: {cause_of(error)}") from None
            row.error = f"Its result cannot be written under its name: {cause_of(error)}"
        for earlier in {whole, incomplete} - {target}:
            with suppress(Exception):  # Credentials may allow no deleting.
                self._destination.erase(earlier)


def _is_outage(document: Document) -> bool:
    return any(page.error_code == "unavailable" for page in document.pages)
