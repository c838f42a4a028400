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
CORRECTED = "{} was changed after it was written, so it is kept. --force replaces it."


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
        """Unless that would replace what is not the file's own result, as it was written."""
        assert self.folder and self.stale
        is_ours = self.folder.is_result_of(source, target) or self.stale.will_prune(target)
        if self.force or not lexists(target) or (is_ours and not self.folder.is_corrected(target)):
            self.tasks.append(Task(source, target))
        elif is_ours:
            self.found.failures.append((source.path, CORRECTED.format(target)))
        else:
            problem = f"{target} is there already, and is not its result. --force replaces it."
            self.found.failures.append((source.path, problem))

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
