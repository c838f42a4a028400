"""Which files to read, and where each one's result goes."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from os.path import lexists, realpath
from pathlib import Path

import typer

from deployments.export.format import Format
from deployments.options import Options
from serve_app.cli.journal_file import JournalFile
from serve_app.files.walk import is_document, walk

DEFAULT_OUT = Path("sunray-output")
PICTURES = ".pictures"  # Ends the name of the folder that holds a result's pictures.


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path | None  # None for standard output.


@dataclass
class Plan:
    out: Path | None = None
    journal: JournalFile | None = None
    tasks: list[Task] = field(default_factory=list)
    done: int = 0
    others: int = 0  # Files in the folders that are not named as documents.
    failures: list[tuple[Path, str]] = field(default_factory=list)


def plan(paths: list[Path], out: Path | None, format: Format, options: Options, force: bool) -> Plan:
    if not out and len(paths) == 1 and not paths[0].is_dir():
        if format.needs_source and sys.stdout.isatty():
            raise typer.BadParameter(
                f"A {format.suffix} file cannot be printed. Give -o FOLDER, or redirect the output to a file."
            )
        return Plan(tasks=[Task(paths[0], None)])
    out = out or DEFAULT_OUT
    source_folders = {realpath(path if path.is_dir() else path.parent) for path in paths}
    if format.needs_source and realpath(out) in source_folders:
        raise typer.BadParameter("The results would take the originals' place. Give -o another folder.")
    journal = JournalFile(out, options.model_dump(exclude_defaults=True))
    work = Plan(out, journal)
    names = _names(paths, out, work)
    stems = Counter(name.with_suffix("") for name in names.values())
    taken = {realpath(source): source for source in names}
    for source, name in names.items():
        stem = name.with_suffix("")
        target = out / f"{name if stems[stem] > 1 else stem}{format.suffix}"  # scan.pdf.md, if scan.png is there too.
        if other := taken.get(realpath(target)):
            raise typer.BadParameter(f"{target} is needed for both {source} and {other}. Read them into two folders.")
        taken[realpath(target)] = source
        if not force and journal.is_done(source, target):
            work.done += 1
        elif force or journal.is_result_of(source, target) or not lexists(target):
            work.tasks.append(Task(source, target))
        else:
            work.failures.append((source, f"{target} is there already, and is not its result. --force replaces it."))
    return work


def _names(paths: list[Path], out: Path, work: Plan) -> dict[Path, Path]:
    """Each file to read, with its place in the tree of results."""
    names: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            top = Path(path.resolve().name if len(paths) > 1 else "")
            names |= {path / name: top / name for name in _documents(path, out, work)}
        else:
            names[path] = Path(path.name)
    return names


def _documents(top: Path, out: Path, work: Plan) -> list[Path]:
    """The documents in a folder, by their places within it."""

    def unreadable(folder: str, problem: str) -> None:
        work.failures.append((Path(folder), problem))

    names = sorted(Path(name) for name, _ in walk(realpath(top), realpath(out), unreadable))
    names = [name for name in names if not any(folder.endswith(PICTURES) for folder in name.parent.parts)]
    work.others += sum(not is_document(name.name) for name in names)
    return [name for name in names if is_document(name.name)]
