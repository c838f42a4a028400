"""The paths in a manifest: one a line, or a column of a table."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from serve_app.batch.order import BatchError
from serve_app.files.kinds import is_document

_HEAD = 50  # Lines in which a table's header and first path are looked for.
_DELIMITERS = ",;\t|"
# Headings of the column of paths, the likeliest first. Case, spaces and underscores don't count.
_HEADINGS = "path", "filepath", "fullpath", "fullname", "url", "uri", "file", "filename", "document", "source"
_QUOTES = '""', "''", "“”"


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Excel's plain "CSV" is in Windows' own encoding. A wrong guess names no file, which its row then says."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("sunray-cp1252", _as_windows)


def paths(file: IO[bytes], name: str) -> Iterator[str]:
    encoding = json.detect_encoding(file.read(4))  # By the BOM, or by where the first characters have zeros.
    file.seek(0)
    lines = io.TextIOWrapper(file, encoding, errors="sunray-cp1252")
    head = list(islice(lines, _HEAD))
    if any("\0" in line for line in head):
        raise BatchError(f"{name} is neither named as a document nor a manifest of paths in plain text.")
    try:
        for cell in _cells(head, lines, name):
            if path := _unquoted(cell):
                yield path
    except csv.Error as error:
        raise BatchError(f"{name} is not a well-formed table: {error}") from None


def _cells(head: list[str], rest: Iterable[str], name: str) -> Iterable[str]:
    delimiter = max(_DELIMITERS, key=lambda one: _fit(list(_rows(head, one))))
    rows = list(_rows(head, delimiter))
    place = _under_heading(rows)
    if not place and name.lower().endswith((".csv", ".tsv")) and any(row[1:] for row in rows):
        place = _by_content(rows, name)
    if not place:
        return (line for line in chain(head, rest) if not line.startswith("# "))
    first, column = place
    return (row[column] for row in islice(_rows(chain(head, rest), delimiter), first, None) if row[column:])


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _fit(rows: list[list[str]]) -> tuple[bool, int]:
    """The right delimiter shows a heading, and splits the most rows."""
    return bool(_under_heading(rows)), sum(bool(row[1:]) for row in rows)


def _under_heading(rows: list[list[str]]) -> tuple[int, int] | None:
    """The row and the column of the first path."""
    for number, row in enumerate(rows):
        if any(is_document(_unquoted(cell)) for cell in row):
            break
        headings = [re.sub(r"[\s_-]", "", _unquoted(cell)).lower().removesuffix("s") for cell in row]
        if heading := next((one for one in _HEADINGS if one in headings), None):
            return number + 1, headings.index(heading)
    return None


def _by_content(rows: list[list[str]], name: str) -> tuple[int, int]:
    places = [(y, x) for y, row in enumerate(rows) for x, cell in enumerate(row) if is_document(_unquoted(cell))]
    if len({column for _, column in places}) != 1:
        raise BatchError(f"It is not clear which column of {name} holds the files. Give it the heading `path`.")
    return places[0]


def _unquoted(cell: str) -> str:
    text = cell.strip().removeprefix("\ufeff")  # Files that were joined each bring their own BOM.
    return text[1:-1] if text[:1] + text[-1:] in _QUOTES else text
