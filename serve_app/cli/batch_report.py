"""What `sunray batch` shows on standard error: a bar, or in a log a line now and then, and the counts at the end."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.progress import BarColumn, Progress, TextColumn

from serve_app.batch.plan import Plan
from serve_app.batch.rows import Outcome, is_not_read
from serve_app.cli.progress import console, print_note
from serve_app.files.locations import as_text

_LOG_EVERY_S = 30
_MAX_NAMED = 100  # Failures, and as many files that are not read. The rows have them all.


class BatchReport:
    def __init__(self) -> None:
        self.read = self.warned = self.failed = self.skipped = self.pages = self.problems = 0
        columns = BarColumn(), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)

    def warn(self, path: str, problem: str) -> None:
        self.problems += 1
        if self.problems <= _MAX_NAMED:
            print_note(as_text(f"{path}: {problem.splitlines()[0]}"), "red")

    @contextmanager
    def progress(self, files: int) -> Iterator[None]:
        self._files, self._started = files, time.monotonic()
        self._logged = self._started
        self._row = self._bar.add_task(f"0 of {files:,} files", total=files)
        if console.is_terminal:
            self._bar.start()
        try:
            yield
        finally:
            if console.is_terminal:
                self._bar.stop()

    def add(self, outcome: Outcome) -> None:
        self.pages += outcome.pages
        if outcome.line and is_not_read(outcome.error):
            self.skipped += 1
            if self.skipped <= _MAX_NAMED:
                print_note(f"{outcome.path}: {outcome.error}", "yellow")
        elif outcome.error:
            self.failed += 1
            self.warn(outcome.path, outcome.error)
        else:
            self.read += 1
            self.warned += outcome.is_warned
        done, now = self.read + self.failed + self.skipped, time.monotonic()
        seconds = now - self._started
        left = timedelta(seconds=round(seconds * (self._files - done) / done))
        line = f"{done:,} of {self._files:,} files, {self.pages / seconds:.1f} pages a second, {left} left"
        self._bar.update(self._row, completed=done, description=line)
        if not console.is_terminal and now - self._logged >= _LOG_EVERY_S:
            self._logged = now
            console.print(line)

    def show(self, plan: Plan, destination: str) -> None:
        counts = {
            "done before": plan.done_before,
            "failed before (--retry-failed tries them again)": plan.failed_before,
            "left for the next run": plan.left,
            "not read (their rows say why)": self.skipped + plan.skipped_before,
        }
        rest = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
        console.print(
            f"Read {self.read:,} file(s) into {as_text(destination)}, {self.warned:,} with warnings; "
            f"{self.failed:,} failed; {self.pages:,} page(s){rest}."
        )
