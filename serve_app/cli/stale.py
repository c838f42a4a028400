"""Results that no longer stand for a file, since it has gone, been renamed or now fails. `--prune` removes them."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from serve_app.cli.result_folder import ResultFolder
from serve_app.files.entries import Entry
from serve_app.files.locations import as_text, from_text, is_within
from serve_app.files.notes import Note
from serve_app.files.walk import PICTURES


class Stale:
    def __init__(self, folder: ResultFolder, source_folders: Collection[str], prune: bool, force: bool) -> None:
        self._folder, self._prune, self._force = folder, prune, force
        self._source_folders = [as_text(path) for path in source_folders]
        self.kept = self.removed = 0

    def will_prune(self, target: Path) -> bool:
        note = self._folder.note_of(target)
        return bool(note and not note.skipped and has_gone(note) and not self._why_kept(target, note))

    def settle(self, unread: Collection[str]) -> Iterator[tuple[Path, str]]:
        """After the reading, which failed for the `unread` files or skipped them. Gives a line on each result."""
        results = dict(self._folder.results())
        present = {target: note for target, note in results.items() if not has_gone(note)}
        by_hash = {note.record.sha256: note.record.path for note in present.values() if note.record.sha256}
        staying = [target for target, note in results.items() if target in present or self._why_kept(target, note)]
        stems = {target.with_suffix("") for target in staying}  # Results in several formats share their pictures.
        for target, note in results.items():
            if target not in present:
                new = by_hash.get(note.record.sha256 or "")
                cause = f"is now {new}" if new else "has gone"
            elif note.record.path in unread and _has_changed(note):
                cause = "has changed, and now fails"
            else:
                continue
            fate = self._why_kept(target, note) or self._remove(target, target.with_suffix("") not in stems)
            self.kept += os.path.lexists(target)
            yield target, f"Its source {note.record.path} {cause}. {fate}"

    def _why_kept(self, target: Path, note: Note) -> str | None:
        if not self._prune:
            return "--prune removes the result."
        if self._force:
            return None
        if not any(is_within(note.record.path, folder) for folder in self._source_folders):  # It may be unmounted.
            return "That was outside the folders given, so only --prune --force removes the result."
        if self._folder.is_corrected(target):
            return "The result was changed after it was written, so only --prune --force removes it."
        return None

    def _remove(self, target: Path, with_pictures: bool) -> str:
        self._folder.remove(target)
        self.removed += 1
        pictures = target.with_suffix(PICTURES)
        for picture in pictures.glob("page-*.jpg") if with_pictures else ():
            picture.unlink()
        for folder in (pictures, *(self._folder.path / name for name in target.relative_to(self._folder.path).parents)):
            with suppress(OSError):  # Unless it is empty.
                folder.rmdir()
        return "The result was removed."


def has_gone(note: Note) -> bool:
    """A file in a folder that cannot be looked into has not."""
    try:
        Path(from_text(note.record.path)).lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _has_changed(note: Note) -> bool:
    path = from_text(note.record.path)
    return os.access(path, os.R_OK) and not note.record.stands_for(Entry.of(path, note.result))
