"""Reading many files, with a progress bar and a closing report on standard error."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from deployments.results import Document
from serve_app import exports
from serve_app.cli.client import Client, Unusable
from serve_app.cli.plan import Plan, Task
from serve_app.cli.results import write_result

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Report:
    def __init__(self, work: Plan) -> None:
        self.work = work
        self.files = self.pages = 0
        self.warnings: list[tuple[Path, str]] = []
        self.failures = list(work.failures)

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


async def read_all(client: Client, format: exports.Format, at_once: int, report: Report) -> None:
    tasks, journal = report.work.tasks, report.work.journal
    waiting, counts = iter(tasks), {"come": 0, "known": 0, "opened": 0}
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("pages"), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    row = bar.add_task("", total=None)

    def write(task: Task, document: Document, reading: dict[str, Any] | None) -> None:
        """A result with failed pages gets another name, and is not noted, so that the next run tries it again."""
        if not (task.target and journal):
            return write_result(task.source, None, document, format, client.password)
        incomplete = task.target.with_suffix(f".incomplete{task.target.suffix}")
        if any(page.error for page in document.pages):
            return write_result(task.source, incomplete, document, format, client.password)
        journal.note(task.source, task.target, None)
        write_result(task.source, task.target, document, format, client.password)
        journal.note(task.source, task.target, reading)
        with suppress(OSError):
            incomplete.unlink()
        return None

    async def read(task: Task) -> None:
        shown = {"come": 0, "known": 0, "opened": 0}

        def progress(come: int, known: int) -> None:
            for name, count in {"come": come, "known": known, "opened": 1}.items():
                counts[name] += count - shown[name]
                shown[name] = count
            # Files that have not been opened yet are taken to be as long as those that have.
            bar.update(row, completed=counts["come"], total=counts["known"] * len(tasks) // counts["opened"])

        try:
            reading = journal.reading(task.source) if journal else None  # First, in case the file changes meanwhile.
            document = await client.read(task.source, progress)
            if not task.target:
                bar.stop()
            await asyncio.get_running_loop().run_in_executor(writer, write, task, document, reading)
        except Unusable:
            raise
        except Exception as error:
            progress(shown["come"], shown["come"])
            report.failures.append((task.source, getattr(error, "strerror", None) or str(error)))
            return
        report.files, report.pages = report.files + 1, report.pages + len(document.pages)
        for page in document.pages:
            (report.failures if page.error else report.warnings).extend((task.source, n) for n in exports.notes(page))

    async def take_turns() -> None:
        for task in waiting:
            await read(task)

    async with client.http:
        with console.status("Waiting for the service"):
            await client.wait_until_ready()
        with ThreadPoolExecutor(1) as writer, bar:  # One, since PyMuPDF is not thread-safe.
            await asyncio.gather(*(take_turns() for _ in range(at_once)))
