"""The paths in a manifest: one a line, or a column of a table. It names every file, or is refused."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from deployments.core.decoding import decoded
from serve_app.batch.order import BatchError
from serve_app.files.kinds import is_document
from serve_app.files.locations import is_url

_HEAD = 50  # Lines with text, in which a table's header and first path are looked for.
_DELIMITERS = ",;\t|"
# Headings of the column of paths, the likeliest first. Case, spaces and underscores don't count.
_HEADINGS = "path", "filepath", "fullpath", "fullname", "url", "uri", "file", "filename", "document", "source"
_QUOTES = '""', "''", "“”"


@dataclass(frozen=True)
class _Table:
    delimiter: str
    column: int  # Of the paths.
    first: int  # The index of the first line below the title and the header.
    header: list[str] | None = None


class Manifest:
    def __init__(self, data: bytes, name: str, exists: Callable[[str], bool]) -> None:
        """`exists` says whether some text is the path of a file. That settles what the manifest itself leaves open."""
        if (text := decoded(data)) is None or "\0" in text:
            raise BatchError(f"{name} is neither named as a document nor a manifest of paths in plain text.")
        self._name, self._exists = name, exists
        self._lines = io.StringIO(text, newline=None).readlines()
        filled = ((index, line) for index, line in enumerate(self._lines) if line.strip() and not _is_comment(line))
        self._head = dict(islice(filled, _HEAD))

    def paths(self) -> Iterator[str]:
        try:
            yield from self._in_table(table) if (table := self._table()) else self._in_list()
        except csv.Error as error:
            raise BatchError(f"{self._name} is not a well-formed table: {error}. Is a quote left open?") from None

    def _table(self) -> _Table | None:
        """None for a list, whose lines are whole paths whatever commas they hold."""
        tables = [table for delimiter in _DELIMITERS if (table := self._under_header(delimiter))]
        if tables or not self._name.lower().endswith((".csv", ".tsv")):
            return max(tables, key=lambda table: len(table.header or ()), default=None)
        delimiter = max(_DELIMITERS, key=lambda one: sum(bool(row[1:]) for row in self._rows(one).values()))
        rows = self._rows(delimiter)
        split = [_unquoted(self._head[index]) for index, row in rows.items() if row[1:]]
        places = [(y, x) for y, row in rows.items() for x, cell in enumerate(row) if self._is_file(cell)]
        has_whole_paths = any(not rows[y][1:] for y, _ in places) and all(map(is_document, split))
        if not split or has_whole_paths or any(map(self._exists, split)):
            return None
        if len({column for _, column in places}) != 1:
            raise BatchError(f"It is not clear which column of {self._name} has the files. Give it the heading `path`.")
        first, column = places[0]
        first = next(index for index, row in rows.items() if index == first or _has_url(row, column))
        return _Table(delimiter, column, first)

    def _under_header(self, delimiter: str) -> _Table | None:
        """A title may say `Documents` too, but the header is wider, or has the better heading, or comes later."""
        rows = self._rows(delimiter)
        first_file = next((index for index, row in rows.items() if any(map(self._is_file, row))), len(self._lines))
        below = [row for index, row in rows.items() if index >= first_file]
        headers: dict[tuple[int, int, int], _Table] = {}
        for index, row in rows.items():
            columns = {rank: column for column, cell in enumerate(row) if (rank := _rank(cell)) is not None}
            if index >= first_file or not columns or not row[1:]:
                continue
            column, width = columns[min(columns)], sum(map(bool, row))
            has_files = any(self._is_file(other[column]) for other in below if other[column:])
            if has_files or not below or width == len(below[0]):
                headers[width, -min(columns), index] = _Table(delimiter, column, index + 1, row)
        return headers[max(headers)] if headers else None

    def _in_list(self) -> Iterator[str]:
        first = 0
        for index, line in self._head.items():
            if self._is_file(_unquoted(line)):
                break
            if _rank(_unquoted(line)) is not None:
                first = index + 1
        for line in self._lines[first:]:
            if (path := _unquoted(line)) and (not _is_comment(line) or self._exists(path)):
                yield path

    def _in_table(self, table: _Table) -> Iterator[str]:
        reader = csv.reader(self._lines[table.first :], delimiter=table.delimiter, skipinitialspace=True)
        end = table.first
        for cells in reader:
            start, end = end, table.first + reader.line_num
            row = [_unquoted(cell) for cell in cells]
            path = row[table.column] if row[table.column :] else ""
            is_comment = _is_comment(self._lines[start]) and end == start + 1 and not self._exists(path)
            if is_comment or not any(row) or row == table.header:
                continue
            if problem := self._problem(table, row, path, self._lines[start:end]):
                raise BatchError(f"Line {start + 1} of {self._name} {problem}")
            yield path

    def _problem(self, table: _Table, row: list[str], path: str, lines: list[str]) -> str | None:
        if len(lines) > 1 and ("\n" in path or self._swallows_rows(table, lines)):
            return "opens a quote that takes in the rows below it. Close it."
        if not path:
            return f"has no path in column {table.column + 1}. Give it one, or delete the line."
        if table.header and any(row[len(table.header) :]) and not self._is_file(path):
            return f"has more cells than the header. Put a cell that holds `{table.delimiter}` in double quotes."
        return None

    def _swallows_rows(self, table: _Table, lines: list[str]) -> bool:
        """A note may have several lines. But its quote must end as CSV has it, and no line be a file's row."""
        try:
            list(csv.reader(lines, delimiter=table.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return True
        rows = [row for line in lines[1:] if (row := _cells(line, table.delimiter))[table.column :]]
        has_url = any(_has_url(row, table.column) for row in rows if row[1:])  # A note's line may be a link alone.
        return has_url or any(self._is_file(row[table.column].rstrip('"')) for row in rows)

    def _rows(self, delimiter: str) -> dict[int, list[str]]:
        """Of the head, each line by itself, so that an open quote hides none."""
        return {index: _cells(line, delimiter) for index, line in self._head.items()}

    def _is_file(self, cell: str) -> bool:
        return bool(cell) and (is_document(cell) or self._exists(cell))


def _cells(line: str, delimiter: str) -> list[str]:
    return [_unquoted(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _has_url(row: list[str], column: int) -> bool:
    """In the column of paths it is a file's, though it may have no suffix."""
    return column < len(row) and is_url(row[column])


def _rank(cell: str) -> int | None:
    """Among the headings."""
    word = re.sub(r"[\s_-]", "", cell).lower().removesuffix("s")
    return _HEADINGS.index(word) if word in _HEADINGS else None


def _is_comment(line: str) -> bool:
    return line.startswith("# ")


def _unquoted(cell: str) -> str:
    text = cell.strip().removeprefix("\ufeff")  # Files that were joined each bring their own BOM.
    return text[1:-1].replace('""', '"') if text[:1] + text[-1:] in _QUOTES else text
