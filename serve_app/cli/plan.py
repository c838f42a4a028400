"""Which files to read, and where each one's result goes."""

import sys
from dataclasses import dataclass, field
from os.path import lexists, realpath
from pathlib import Path

import typer

from deployments.export.format import Format
from deployments.options import Options
from serve_app.cli.finding import Found, Source, find
from serve_app.cli.naming import targets
from serve_app.cli.result_folder import ResultFolder
from serve_app.cli.stale import Stale, has_gone
from serve_app.files.locations import is_within

DEFAULT_OUT = Path("sunray-output")
_CORRECTED = "{} was changed after it was written, so it is kept. --force replaces it."
_FOREIGN = "{} is there already, and is not its result. --force replaces it."


@dataclass(frozen=True)
class Task:
    source: Source
    target: Path | None  # None for standard output.


@dataclass
class Plan:
    found: Found = field(default_factory=Found)
    folder: ResultFolder | None = None
    stale: Stale | None = None
    force: bool = False
    tasks: list[Task] = field(default_factory=list)
    done: dict[Source, Path] = field(default_factory=dict)

    def add(self, source: Source, target: Path) -> None:
        if problem := self.why_kept(source, target):
            self.found.failures.append((source.path, problem))
        else:
            self.tasks.append(Task(source, target))

    def why_kept(self, source: Source, target: Path) -> str | None:
        """Only a file's own result may be replaced, and only as it was written."""
        assert self.folder and self.stale
        if self.force or not lexists(target):
            return None
        if not (self.folder.is_result_of(source, target) or self.stale.will_prune(target)):
            return _FOREIGN.format(target)
        return _CORRECTED.format(target) if self.folder.is_corrected(target) else None

    def why_partial_kept(self, source: Source, target: Path) -> str | None:
        """`a.incomplete.md` may also be the result of `a.incomplete.pdf`. One that has no note gets set aside."""
        assert self.folder
        note = self.folder.note_of(target)
        if not note or note.skipped or not lexists(target):
            return None
        if not (self.folder.is_result_of(source, target) or has_gone(note)):
            return _FOREIGN.format(target)
        return _CORRECTED.format(target) if self.folder.is_corrected(target) else None

    def read_by_others(self, model: str | None) -> list[Source]:
        """Those that are done, but not by this model. With None, those whose model is known at all."""
        notes = {source: self.folder.note_of(target) for source, target in self.done.items() if self.folder}
        return [source for source, note in notes.items() if note and note.model not in (None, model)]

    def use(self, model: str) -> None:
        for source in self.read_by_others(model):
            self.add(source, self.done.pop(source))


def plan(
    paths: list[Path], out: Path | None, format: Format, options: Options, exclude: list[str], force: bool, prune: bool
) -> Plan:
    if not out and len(paths) == 1 and not paths[0].is_dir():
        if format.needs_source and sys.stdout.isatty():
            raise typer.BadParameter(
                f"A {format.suffix} file cannot be printed. Give -o FOLDER, or redirect the output to a file."
            )
        return Plan(tasks=[Task(Source(paths[0], paths[0], is_required=True), None)])
    out = out or DEFAULT_OUT
    source_folders = {realpath(path if path.is_dir() else path.parent) for path in paths}
    if format.needs_source and realpath(out) in source_folders:
        raise typer.BadParameter("The results would take the originals' place. Give -o another folder.")
    folder = ResultFolder(out, options.model_dump(exclude_defaults=True))
    found = find(paths, out, exclude, needs_pixels=format.needs_source)
    work = Plan(found, folder, Stale(folder, source_folders, prune, force), force)
    sources = _without_results(found.sources, folder, format.suffix)
    for source, target in targets(sources, folder, format.suffix).items():
        note = folder.note_of(target)
        if force or not note or not folder.is_current(source, target):
            work.add(source, target)
        elif note.skipped:
            found.skipped.append((source.path, note.skipped))
        else:
            work.done[source] = target
            if has_gone(note):  # Its folder was moved.
                folder.add(note._replace(record=note.record._replace(path=source.entry().path)))
    return work


def _without_results(sources: list[Source], folder: ResultFolder, suffix: str) -> list[Source]:
    """A shell's `*` gives them too, and so does a link. The first two releases did not note incomplete ones."""
    out, results = realpath(folder.path), {realpath(target) for target, _ in folder.results()}

    def is_result(path: str) -> bool:
        return path in results or (is_within(path, out) and path.endswith(f".incomplete{suffix}"))

    return [source for source in sources if not is_result(realpath(source.path))]
