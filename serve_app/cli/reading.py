"""Reading many files, with a closing report on standard error."""

import threading
from contextlib import suppress
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from deployments.document.notices import notice_lines
from deployments.errors import Refusal
from deployments.export.format import Format
from deployments.options import Options
from deployments.results import Document
from serve_app.cli.plan import Plan, Task
from serve_app.cli.progress import PageBar, console, print_note
from serve_app.cli.results import write_result
from serve_app.client import Client, Unreachable
from serve_app.files.journal import Record

_FOR_EVERY_FILE = ("invalid_api_key", "not_found")
_ADVICE = {
    "invalid_api_key": "The service needs its key, in SUNRAY_API_KEY.",
    "password_required": "The PDF needs a password. Give it with --password.",
}


class Report:
    def __init__(self, work: Plan) -> None:
        self.work = work
        self.files = self.pages = 0
        self.warnings: list[tuple[Path, str]] = []
        self.failures = list(work.failures)

    def add(self, source: Path, document: Document) -> None:
        self.files += 1
        self.pages += len(document.pages)
        for page in document.pages:
            notes = self.failures if page.error else self.warnings
            notes.extend((source, notice) for notice in notice_lines(page))

    def show(self) -> None:
        for style, notes in (("yellow", self.warnings), ("red", self.failures)):
            for path, note in sorted(notes, key=lambda entry: entry[0]):
                print_note(f"{path}: {note}", style)
        if self.work.out:
            counts = {
                "done before": self.work.done,
                "failed": len({path for path, _ in self.failures}),
                "with warnings": len({path for path, _ in self.warnings}),
                "not named as a PDF or an image": self.work.others,
            }
            rest = "".join(f"; {count} {what}" for what, count in counts.items() if count)
            console.print(f"Read {self.files} file(s) of {self.pages} page(s) into {self.work.out}{rest}.")


class Unusable(Exception):
    """The service will read no file at all."""


def wait_for(client: Client, wait_s: float) -> None:
    try:
        with console.status("Waiting for the service"):
            client.wait_until_ready()
    except Unreachable as problem:
        raise Unusable(f"The service is not ready after {wait_s:g} s (--wait). {problem}") from None


def read_all(
    client: Client, options: Options, password: str | None, format: Format, at_once: int, report: Report
) -> None:
    journal, bar = report.work.journal, PageBar(len(report.work.tasks))
    writing = threading.Lock()  # PyMuPDF is not thread-safe.

    def write(task: Task, document: Document, record: Record | None) -> None:
        """A result with failed pages gets another name, and is not noted, so that the next run tries it again."""
        if not (task.target and journal and record):
            return write_result(task.source, None, document, format, password)
        incomplete = task.target.with_suffix(f".incomplete{task.target.suffix}")
        if any(page.error for page in document.pages):
            return write_result(task.source, incomplete, document, format, password)
        journal.note(task.target, Record(record.path))
        write_result(task.source, task.target, document, format, password)
        journal.note(task.target, record)
        with suppress(OSError):
            incomplete.unlink()
        return None

    def read(task: Task) -> None:
        try:
            record = journal.record_of(task.source) if journal else None  # First, in case the file changes.
            progress = partial(bar.show, task)
            document = client.read(task.source, password=password, progress=progress, **options.model_dump())
            if not task.target:
                bar.stop()
            with writing:
                write(task, document, record)
                report.add(task.source, document)
        except Exception as error:
            code = error.code if isinstance(error, Refusal) else ""
            cause = _ADVICE.get(code) or getattr(error, "strerror", None) or str(error)
            if isinstance(error, Unreachable) or code in _FOR_EVERY_FILE:
                raise Unusable(cause) from None
            bar.give_up(task)
            report.failures.append((task.source, cause))

    # Unlike an executor's, this pool's threads do not keep the command from ending at Ctrl-C.
    with bar, ThreadPool(at_once) as pool:
        try:
            for _ in pool.imap_unordered(read, report.work.tasks):
                pass
        finally:
            writing.acquire()  # The result in hand is finished, and no other is begun.
