"""What `sunray read` says at its end, on standard error."""

from pathlib import Path

from deployments.document.notices import notice_lines
from deployments.results import Document
from serve_app.cli.plan import Plan
from serve_app.cli.progress import console, print_note
from serve_app.cli.result_folder import EARLIER


class Report:
    def __init__(self, work: Plan) -> None:
        self.work, self.skipped, self.failures = work, work.found.skipped, work.found.failures
        self.files = self.pages = 0
        self.warnings: list[tuple[Path, str]] = []
        self._stale: list[tuple[Path, str]] = []

    def add(self, source: Path, document: Document) -> None:
        self.files += 1
        self.pages += len(document.pages)
        for page in document.pages:
            notes = self.failures if page.error else self.warnings
            notes.extend((source, notice) for notice in notice_lines(page))

    def settle_stale_results(self) -> None:
        if self.work.stale:
            named = {path for path, _ in self.failures + self.skipped}
            unread = {task.source.entry().path for task in self.work.tasks if task.source.path in named}
            self._stale.extend(self.work.stale.settle(unread))

    def show(self) -> None:
        skipped = [(path, f"Not read: {reason}") for path, reason in self.skipped]
        for style, notes in (("yellow", skipped + self.warnings + self._stale), ("red", self.failures)):
            for path, note in sorted(notes, key=lambda entry: entry[0]):
                print_note(f"{path}: {note}", style)
        if (folder := self.work.folder) and (stale := self.work.stale):
            counts = {
                "done before": len(self.work.done),
                "failed": len({path for path, _ in self.failures}),
                "with warnings": len({path for path, _ in self.warnings}),
                "not read": len(skipped),
                "result(s) out of date": stale.kept,
                "result(s) removed": stale.removed,
                f"result(s) of an earlier release kept in {folder.path / EARLIER}": folder.set_aside,
            }
            rest = "".join(f"; {count} {what}" for what, count in counts.items() if count)
            console.print(f"Read {self.files} file(s) of {self.pages} page(s) into {folder.path}{rest}.")
