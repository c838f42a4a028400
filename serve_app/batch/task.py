"""A file that is to be read, and what becomes of the row that it has from an earlier run."""

from dataclasses import dataclass

from serve_app.batch.rows import Outcome, Row
from serve_app.files.entries import Entry
from serve_app.files.journal import failed_pages


@dataclass(frozen=True)
class Earlier:
    """A row with text in it. It stays in its shard until a better one takes its place there."""

    shard: int
    failed_pages: int | None  # None if the file has changed since.


@dataclass(frozen=True)
class Task:
    entry: Entry
    earlier: Earlier | None = None

    def keeps_earlier(self, row: Row, outage: str | None) -> bool:
        if not self.earlier or not row.error:
            return False
        if self.earlier.failed_pages is None:
            return bool(outage) or row.size is None
        return not 0 < failed_pages(row.error) < self.earlier.failed_pages

    def outcome(self, row: Row, outage: str | None = None) -> Outcome:
        if self.keeps_earlier(row, outage):
            error = f"{(row.error or '').splitlines()[0]} Its earlier result is kept."
            return Outcome(b"", row.path, len(row.pages), is_warned=False, error=error, outage=outage)
        return Outcome.of(row, outage, self.earlier.shard if self.earlier else None)
