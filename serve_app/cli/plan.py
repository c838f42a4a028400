"""Which files to read, and where each one's result goes."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import typer

from serve_app.exports import Format

DEFAULT_OUT = Path("sunray-output")
PICTURES = ".pictures"  # Ends the name of the folder that holds a result's pictures.

_DOCUMENTS = ".pdf .png .jpg .jpeg .jfif .tif .tiff .webp .gif .bmp .avif .heic .heif"
_SUFFIXES = {"json": ".json", "ndjson": ".ndjson", "markdown": ".md", "html": ".html", "text": ".txt", "pdf": ".pdf"}


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path | None  # None for standard output.

    @property
    def is_done(self) -> bool:
        if not (self.target and self.target.exists() and self.source.exists()):
            return False
        return self.target.stat().st_mtime >= self.source.stat().st_mtime


@dataclass
class Plan:
    out: Path | None
    tasks: list[Task] = field(default_factory=list)
    done: int = 0
    others: int = 0  # Files in the folders that are not named as documents.
    closed: list[OSError] = field(default_factory=list)  # Folders that could not be listed.


def plan(paths: list[Path], out: Path | None, format: Format, pages: str | None, force: bool) -> Plan:
    if not out and len(paths) == 1 and not paths[0].is_dir():
        if format == "pdf" and sys.stdout.isatty():
            raise typer.BadParameter("A PDF cannot be printed. Give -o FOLDER, or redirect the output to a file.")
        return Plan(None, [Task(paths[0], None)])
    work = Plan(out := out or DEFAULT_OUT)
    if format == "pdf" and any(out.resolve() == (path if path.is_dir() else path.parent).resolve() for path in paths):
        raise typer.BadParameter("Searchable PDFs would take the originals' place. Give -o another folder.")
    names: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            top = Path(path.resolve().name if len(paths) > 1 else "")
            names |= {file: top / file.relative_to(path) for file in _walk(path, out, work)}
        else:
            names[path] = Path(path.name)

    # A reading of some pages is named for them, so that it is not taken for the whole.
    ending = (f".pages-{''.join(pages.split())}" if pages else "") + _SUFFIXES[format]
    stems = Counter(name.with_suffix("") for name in names.values())
    taken = {source.resolve(): source for source in names}
    for source, name in names.items():
        target = out / f"{name if stems[name.with_suffix('')] > 1 else name.with_suffix('')}{ending}"
        if other := taken.get(target.resolve()):
            raise typer.BadParameter(f"{target} is needed for both {source} and {other}. Read them separately.")
        taken[target.resolve()] = source
        if (task := Task(source, target)).is_done and not force:
            work.done += 1
        else:
            work.tasks.append(task)
    return work


def _walk(top: Path, out: Path, work: Plan) -> Iterator[Path]:
    """Without what is hidden, and without our own results."""
    for parent, folders, files in os.walk(top, onerror=work.closed.append):
        shown = (name for name in folders if not name.startswith(".") and not name.endswith(PICTURES))
        folders[:] = sorted(name for name in shown if Path(parent, name).resolve() != out.resolve())
        for file in sorted(Path(parent, name) for name in files if not name.startswith(".")):
            if file.suffix.lower() in _DOCUMENTS.split():
                yield file
            else:
                work.others += 1
