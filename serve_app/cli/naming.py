"""The name of each file's result. No result takes the place of a source, or of another result."""

from collections import Counter
from os.path import realpath
from pathlib import Path

import typer

from serve_app.cli.finding import Source
from serve_app.cli.result_folder import ResultFolder
from serve_app.files.kinds import is_document, must_be_read


def targets(sources: list[Source], folder: ResultFolder, suffix: str) -> dict[Source, Path]:
    """`scan.pdf` gives `scan.md`, or `scan.pdf.md` beside `scan.png`. A result that is there keeps its name."""
    stems = Counter((_rank(source), source.name.with_suffix("")) for source in sources)
    taken = {realpath(source.path): source for source in sources}
    chosen: dict[Source, Path] = {}

    def names(source: Source) -> list[Path]:
        if is_document(source.name.name):
            return [folder.path / f"{name}{suffix}" for name in (source.name.with_suffix(""), source.name)]
        return [folder.path / f"{source.name}{mark}{suffix}" for mark in ("", ".file")]  # `No. 7` has no suffix.

    def give(source: Source, wishes: list[Path]) -> None:
        if target := next((wish for wish in wishes if realpath(wish) not in taken), None):
            chosen[source], taken[realpath(target)] = target, source

    for source in sources:
        give(source, [name for name in names(source) if folder.is_result_of(source, name)])
    for source in sorted((source for source in sources if source not in chosen), key=_rank):
        short, long = names(source)
        shares_stem = is_document(source.name.name) and stems[_rank(source), source.name.with_suffix("")] > 1
        give(source, [long] if shares_stem else [short, long])
        if source not in chosen:
            other = taken[realpath(long)].path
            raise typer.BadParameter(
                f"{long} is needed for both {source.path} and {other}. Read them into two folders."
            )
    return {source: chosen[source] for source in sources}


def _rank(source: Source) -> int:
    """A `scan.txt` or a `scan` does not cost the `scan.pdf` beside it the short name."""
    return 0 if must_be_read(source.name.name) else 1 if is_document(source.name.name) else 2
