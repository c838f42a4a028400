"""The files that a command's local paths stand for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os.path import realpath
from pathlib import Path

from serve_app.files.entries import Entry
from serve_app.files.exclusions import Exclusions
from serve_app.files.kinds import must_be_read, skipped_by_name
from serve_app.files.walk import PICTURES, walk


@dataclass(frozen=True)
class Source:
    path: Path
    name: Path  # Its place within the folder that was given, and so among the results.
    is_required: bool  # It was given by name, or is named as a document. If not, it may turn out to be none.

    def entry(self) -> Entry:
        """The file as it is now."""
        return Entry.of(realpath(self.path), self.path.name)


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: list[tuple[Path, str]] = field(default_factory=list)  # Each with its reason.
    failures: list[tuple[Path, str]] = field(default_factory=list)


def find(paths: list[Path], results: Path, exclude: Iterable[str] = (), needs_pixels: bool = False) -> Found:
    """`results` is the file or folder that the command writes. `needs_pixels` skips files that are not drawn."""
    found, excluded = Found(), Exclusions(exclude)

    def unreadable(folder: str, problem: str) -> None:
        found.failures.append((Path(folder), problem))

    sources: dict[Path, Source] = {}
    for path in paths:
        if not path.is_dir():
            if path.name not in excluded and realpath(path) != realpath(results):
                sources[path] = Source(path, Path(path.name), is_required=True)
            continue
        top = Path(path.resolve().name if len(paths) > 1 else "")
        files = walk(realpath(path), realpath(results), unreadable, excluded=excluded)
        for name in sorted(Path(name) for name, _ in files):
            if not any(folder.endswith(PICTURES) for folder in name.parent.parts):
                sources.setdefault(path / name, Source(path / name, top / name, must_be_read(name.name)))
    for source in sources.values():
        reason = skipped_by_name(source.path.name, source.is_required, needs_pixels)
        if reason := reason or (None if source.is_required else _why_no_file(source)):
            found.skipped.append((source.path, reason))
        else:
            found.sources.append(source)
    return found


def _why_no_file(source: Source) -> str | None:
    return Entry.of(str(source.path.absolute()), source.path.name).problem
