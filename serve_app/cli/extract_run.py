"""A run of `sunray extract`. Each file's answer is kept in a hidden folder, from which the table is made."""

import threading
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from rich.progress import track

from deployments.errors import Refusal
from deployments.results import Extraction
from serve_app.cli.extract_table import Row
from serve_app.cli.finding import Found, Source
from serve_app.cli.progress import console
from serve_app.cli.result_folder import ResultFolder, hex_sha256, replace
from serve_app.cli.service import Unusable, cause_of_failure
from serve_app.files.journal import failed_pages
from serve_app.files.kinds import is_skipped
from serve_app.files.locations import as_text

_FOR_EVERY_FILE = "no_extractor", "extractor_unavailable", "unsupported_option"


class Run:
    def __init__(self, found: Found, out: Path, asked: dict[str, Any], force: bool) -> None:
        """`asked` is all that an answer depends on, besides its file."""
        self.found, self._out, self._force = found, out, force
        self._folder = ResultFolder(out.with_name(f".{out.name}.sunray"), asked)
        self._tables = self._folder.path / "tables.txt"  # The hash of each table that was written.
        self._writing = threading.RLock()
        self._answers: dict[Source, Extraction] = {}
        self.waiting: list[Source] = []
        for source in found.sources:
            note = self._folder.note_of(target := self._target(source))
            if force or not note or note.record.error or not self._folder.is_current(source, target):
                self.waiting.append(source)
            elif note.skipped:
                found.skipped.append((source.path, note.skipped))
            else:
                self._answers[source] = Extraction.model_validate_json(target.read_bytes())
        self.done_before = len(self._answers)

    def check_table(self) -> None:
        """A person may have corrected it."""
        written = self._tables.read_text().split() if self._tables.exists() else []
        if self._out.exists() and not self._force and hex_sha256(self._out.read_bytes()) not in written:
            raise FileExistsError(
                f"{self._out} is not as this command wrote it, so it is kept. Move it, and run again."
            )

    def ask_all(self, ask: Callable[[Path], Extraction], at_once: int) -> None:
        # Unlike an executor's, this pool's threads do not keep the command from ending at Ctrl-C.
        with ThreadPool(at_once) as pool:
            ended = pool.imap_unordered(lambda source: self._ask(ask, source), self.waiting)
            try:
                for _ in track(ended, "Files", len(self.waiting), console=console, disable=not console.is_terminal):
                    pass
            finally:
                self._writing.acquire()  # The answer in hand is saved, and no other is begun.

    def _ask(self, ask: Callable[[Path], Extraction], source: Source) -> None:
        record, target = None, self._target(source)
        try:
            record = self._folder.record_of(source)  # First, in case the file changes.
            answer = ask(source.path)
            failed = failed_pages("\n".join(answer.warnings))
            problem = f"{failed} page(s) could not be read." if failed else None
            with self._writing:
                self._folder.write(target, answer.model_dump_json().encode(), record._replace(error=problem), "")
                self._answers[source] = answer
                if problem:
                    self.found.failures.append((source.path, problem))
        except Exception as error:
            cause = cause_of_failure(error)
            if isinstance(error, Refusal) and error.code in _FOR_EVERY_FILE:
                raise Unusable(cause) from None
            with self._writing:
                if record and is_skipped(error, source.is_required, needs_pixels=False):
                    self.found.skipped.append((source.path, cause))
                    self._folder.note_skipped(target, record, cause)
                else:
                    self.found.failures.append((source.path, cause))

    def rows(self) -> list[Row]:
        skipped, errors = dict(self.found.skipped), dict(self.found.failures)
        sources = [source for source in self.found.sources if source.path not in skipped]
        return [Row(as_text(str(one.path)), self._answers.get(one), errors.get(one.path)) for one in sources]

    def write_table(self, table: bytes) -> None:
        self.check_table()  # A run may take hours.
        self._folder.path.mkdir(parents=True, exist_ok=True)
        with self._tables.open("a") as tables:
            print(hex_sha256(table), file=tables)
        replace(self._out, table)

    def _target(self, source: Source) -> Path:
        return self._folder.path / f"{hex_sha256(as_text(str(source.path.resolve())).encode())}.json"
