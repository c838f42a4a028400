"""A table's Markdown, as its header and the rows between which it may be cut. A row is a line, in pipes and in HTML."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from deployments.document.captions import is_units
from deployments.document.tables import is_amount

_HEADER_LINES = 2  # Of a header of one row: that, and either the dashes under it or the table's opening tag.
_MAX_GROUP_ROWS = 2  # One under the other, as "Assets" and "Current assets".
_MAX_SUBHEADERS = 2  # Rows that carry on the header, though their reader took them for data.

_HTML_CELL = re.compile(r"<t[dh]([^<>]*)>(.*?)(?=</t[dh]>|$)")
_TAG = re.compile(r"<[^<>]*>")
_ROWSPAN = re.compile(r'rowspan="(\d+)"')


class Rows(NamedTuple):
    """Those that must stay together."""

    markdown: str
    group: str = ""  # The rows further up that name their group, such as "Projected". Each ends with a line break.


class CutTable(NamedTuple):
    header: str  # It ends with a line break.
    rows: list[Rows]
    end: str


def cut_table(markdown: str) -> CutTable:
    lines = markdown.split("\n")
    end = "" if markdown.startswith("|") else f"\n{lines.pop()}"
    count = _header_length(lines)
    return CutTable("\n".join([*lines[:count], ""]), list(_in_groups(_spanned_together(lines[count:]))), end)


def _header_length(lines: list[str]) -> int:
    first_data = next((n for n, line in enumerate(lines) if "<td" in line), 1) or 1
    count = _HEADER_LINES if lines[0].startswith("|") else first_data
    while count > _HEADER_LINES and _names_group(lines[count - 1]) and not _ROWSPAN.search(lines[count - 2]):
        count -= 1  # A group's row may be set as a header's, and is then true only of the rows up to the next.
    return count + len(list(takewhile(_is_subheader, lines[count:-1][:_MAX_SUBHEADERS])))


def _is_subheader(line: str) -> bool:
    """It gives the units, or says more of each column but the first."""
    texts = _texts(line)
    said = [text for text in texts if text]
    if len(said) == 1:
        return is_units(said[0])
    return bool(said) and not texts[0] and not any(map(is_amount, said)) and not _ROWSPAN.search(line)


def _names_group(row: str) -> bool:
    """Its one text is in its first cell, or in one that spans columns."""
    texts = _texts(row)
    said = [index for index, text in enumerate(texts) if text]
    if len(said) != 1 or "\n" in row or is_amount(text := texts[said[0]]):
        return False
    spans = not row.startswith("|") and "colspan" in _HTML_CELL.findall(row)[said[0]][0]
    return spans or (said == [0] and len(texts) > 1 and not text[0].islower())


def _texts(line: str) -> list[str]:
    if line.startswith("|"):
        return [cell.strip(" *").replace("\\", "") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
    return [_TAG.sub("", content).strip() for _, content in _HTML_CELL.findall(line)]


def _spanned_together(lines: list[str]) -> Iterator[str]:
    rows, reach = list[str](), 0
    for line in lines:
        rows.append(line)
        reach = max([reach, *map(int, _ROWSPAN.findall(line))]) - 1
        if reach <= 0:
            yield "\n".join(rows)
            rows = []
    if rows:
        yield "\n".join(rows)


def _in_groups(rows: Iterator[str]) -> Iterator[Rows]:
    """A group's name stays with its first row."""
    group = ""
    for are_names, alike in groupby(rows, _names_group):
        run = list(alike)
        if are_names:
            yield from map(Rows, run[:-_MAX_GROUP_ROWS])
            group = "".join(f"{row}\n" for row in run[-_MAX_GROUP_ROWS:])
        else:
            yield Rows(group + run[0])
            yield from (Rows(row, group) for row in run[1:])
            group = ""
    if group:
        yield Rows(group.removesuffix("\n"))
