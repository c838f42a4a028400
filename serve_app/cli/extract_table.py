"""The table of `sunray extract`, with a row for each file: CSV or JSON Lines."""

import csv
import io
import json
import re
from typing import Any, NamedTuple

from deployments.results import Extraction

_OWN_COLUMNS = "file", "to_check", "warnings", "error"
_FORMULA = re.compile(r"(?!-[\d.,]+\Z)(\s*[=+@-]|[\t\r])")  # A spreadsheet would run it.


class Row(NamedTuple):
    file: str
    extraction: Extraction | None
    error: str | None

    @property
    def to_check(self) -> dict[str, str]:
        """The status of each value that is not simply found, by its path."""
        citations = self.extraction.citations if self.extraction else ()
        return {citation.path: citation.status for citation in citations if citation.status != "found"}


def as_jsonl(rows: list[Row]) -> bytes:
    lines = []
    for row in rows:
        answer = (row.extraction or Extraction(data=None, citations=())).model_dump()
        whole = {"file": row.file, **answer, "to_check": list(row.to_check), "error": row.error}
        lines.append(json.dumps(whole, ensure_ascii=False) + "\n")
    return "".join(lines).encode()


def as_csv(rows: list[Row], schema: dict[str, Any]) -> bytes:
    """Without a byte order mark, Excel would not take it for UTF-8."""
    values = [_flat(row.extraction.data) if row.extraction else {} for row in rows]
    columns = _columns(schema, values)
    table: list[list[Any]] = [["file", *map(_heading, columns), *_OWN_COLUMNS[1:]]]
    for row, own in zip(rows, values, strict=True):
        to_check = "; ".join(f"{_dotted(path)} ({status})" for path, status in row.to_check.items())
        warnings = " ".join(row.extraction.warnings if row.extraction else ())
        table.append([row.file, *map(own.get, columns), to_check, warnings, row.error])
    csv.writer(text := io.StringIO()).writerows([_cell(value) for value in line] for line in table)
    return text.getvalue().encode("utf-8-sig")


def _flat(value: Any, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    """An array stays whole, since a file has one row."""
    if not isinstance(value, dict):
        return {} if value is None else {path: value}
    return {at: leaf for name, child in value.items() for at, leaf in _flat(child, (*path, name)).items()}


def _columns(schema: dict[str, Any], values: list[dict[tuple[str, ...], Any]]) -> list[tuple[str, ...]]:
    """In the schema's order. A property that no file has still gets its column."""
    properties = schema.get("properties")
    groups: dict[tuple[str, ...], dict[tuple[str, ...], None]] = {}
    for name in properties if isinstance(properties, dict) else ():
        groups[name,] = {}
    for path in (path for own in values for path in own):
        groups.setdefault(path[:1], {})[path] = None
    return [path for top, paths in groups.items() for path in paths or [top]]


def _heading(path: tuple[str, ...]) -> str:
    name = ".".join(path) or "data"
    return f"data.{name}" if name in _OWN_COLUMNS else name


def _dotted(pointer: str) -> str:
    return pointer[1:].replace("/", ".").replace("~1", "/").replace("~0", "~") or "data"


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value) else value
