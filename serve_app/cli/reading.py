"""Reading many files, with a closing report on standard error."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from deployments.export.format import Format
from deployments.results import Document
from serve_app.cli.client import Client, Unusable
from serve_app.cli.plan import Plan, Task
from serve_app.cli.progress import PageBar, console
from serve_app.cli.results import write_result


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
            notes.extend((source, notice) for notice in page.notices)

    def show(self) -> None:
        for style, notes in (("yellow", self.warnings), ("red", self.failures)):
            for path, note in sorted(notes, key=lambda entry: entry[0]):
                # A file's name or a document's words must not drive the terminal.
                console.print(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", f"{path}: {note}"), style=style)
        if self.work.out:
            counts = {
                "done before": self.work.done,
                "failed": len({path for path, _ in self.failures}),
                "with warnings": len({path for path, _ in self.warnings}),
                "not named as a PDF or an image": self.work.others,
            }
            rest = "".join(f"; {count} {what}" for what, count in counts.items() if count)
            console.print(f"Read {self.files} file(s) of {self.pages} page(s) into {self.work.out}{rest}.")


async def read_all(client: Client, format: Format, at_once: int, report: Report) -> None:
    waiting, journal = iter(report.work.tasks), report.work.journal
    bar = PageBar(len(report.work.tasks))

    def write(task: Task, document: Document, fingerprint: dict[str, Any] | None) -> None:
        """A result with failed pages gets another name, and is not noted, so that the next run tries it again."""
        if not (task.target and journal):
            return write_result(task.source, None, document, format, client.password)
        incomplete = task.target.with_suffix(f".incomplete{task.target.suffix}")
        if any(page.error for page in document.pages):
            return write_result(task.source, incomplete, document, format, client.password)
        journal.note(task.source, task.target, None)
        write_result(task.source, task.target, document, format, client.password)
        journal.note(task.source, task.target, fingerprint)
        with suppress(OSError):
            incomplete.unlink()
        return None

    async def read(task: Task) -> None:
        try:
            fingerprint = journal.fingerprint(task.source) if journal else None  # First, in case the file changes.
            document = await client.read(task.source, partial(bar.show, task))
            if not task.target:
                bar.stop()
            await asyncio.get_running_loop().run_in_executor(writer, write, task, document, fingerprint)
        except Unusable:
            raise
        except Exception as error:
            bar.give_up(task)
            report.failures.append((task.source, getattr(error, "strerror", None) or str(error)))
        else:
            report.add(task.source, document)

    async def read_in_turn() -> None:
        for task in waiting:
            await read(task)

    async with client.http:
        with console.status("Waiting for the service"):
            await client.wait_until_ready()
        with ThreadPoolExecutor(1) as writer, bar:  # One, since PyMuPDF is not thread-safe.
            await asyncio.gather(*(read_in_turn() for _ in range(at_once)))
