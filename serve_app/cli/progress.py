"""What the commands show on standard error: notes on files, and a progress bar in pages."""

import re

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_note(line: str, style: str) -> None:
    """A file's name or a document's words must not drive the terminal."""
    console.print(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line), style=style)


class PageBar(Progress):
    def __init__(self, file_count: int) -> None:
        columns = BarColumn(), MofNCompleteColumn(), TextColumn("pages"), TimeRemainingColumn()
        super().__init__(
            *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
        )
        self._row = self.add_task("", total=None)
        self._file_count = file_count
        self._files: dict[object, tuple[int, int]] = {}  # For each that has been opened, its pages done and in all.
        self._done = self._known = 0

    def show(self, file: object, done: int, total: int) -> None:
        with self._lock:
            done_before, total_before = self._files.get(file, (0, 0))
            self._files[file] = done, total
            self._done += done - done_before
            self._known += total - total_before
            # Files that have not been opened yet are taken to be as long as those that have.
            self.update(self._row, completed=self._done, total=self._known * self._file_count // len(self._files))

    def give_up(self, file: object) -> None:
        done, _ = self._files.get(file, (0, 0))
        self.show(file, done, done)
