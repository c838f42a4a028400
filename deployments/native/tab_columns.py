"""Columns that are set with tabs, made into tables. Markdown has no tabs, so their figures would run together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from deployments.markup.lists import starts_item
from deployments.native.content import Item, Omission, TabbedLine
from deployments.native.grid import HtmlCell, grid_html
from deployments.native.runs import Run, runs_html

MAX_STOPS = 64  # Word's own limit.

_LETTER = 80  # Twips: a narrow one, so that text which seems to pass a tab stop surely does.
_PAIR = 2  # Columns. A label and its value read well enough on a line.
_MAX_PAIRED = 60  # Characters. Two columns with more than this in a cell are paragraphs with a hanging indent.
_CLAUSE_NUMBER = re.compile(r"\d+(?:\.\d+)*|\W{1,2}|o")
_RUN_TOGETHER = Omission("Columns that are set with tabs run together, since their places are not known.", "other")


def tabbed_lines(runs: Sequence[Run], stops: dict[int, bool]) -> tuple[TabbedLine, ...]:
    """A paragraph's lines, if each has a tab. `stops` says of each place, in twips, whether text begins there."""
    lines: list[list[list[Run]]] = [[[]]]
    for run in runs:
        for part in re.split("([\t\n])", run.text):
            if part == "\n":
                lines.append([[]])
            elif part == "\t":
                lines[-1].append([])
            else:
                lines[-1][-1].append(run._replace(text=part))
    found = [_line(cells, stops) for cells in lines if any(run.text.strip() for cell in cells for run in cell)]
    return tuple(line for line in found if line) if all(found) else ()


def _line(cells: list[list[Run]], stops: dict[int, bool]) -> TabbedLine | None:
    texts = ["".join(run.text for run in cell).strip() for cell in cells]
    while not texts[-1]:
        texts.pop()
    first, *others = filter(None, texts)
    is_indented = not others and (len(texts) <= _PAIR or not stops)
    is_list_item = len(others) == 1 and (starts_item(f"{first} ") or _CLAUSE_NUMBER.fullmatch(first))
    if is_indented or is_list_item or len(texts) > MAX_STOPS:
        return None
    html = [runs_html(cell) for text, cell in zip(texts, cells, strict=False) if text]
    return TabbedLine([first, *others], html, sorted(stops), _places(texts, stops))


def _places(texts: list[str], stops: dict[int, bool]) -> list[int]:
    """The stop at which each cell with text stands, and 0 for the margin. Nothing if the stops run out."""
    places, end = [0], len(texts[0]) * _LETTER
    for text in texts[1:]:
        if (stop := min((stop for stop in stops if stop > end), default=None)) is None:
            return []
        places.append(stop)
        end = stop + len(text) * _LETTER * stops[stop]
    return [place for place, text in zip(places, texts, strict=True) if text]


def with_columns(pieces: Iterable[Item | Omission]) -> Iterator[Item | Omission]:
    """Each run of paragraphs that line up becomes one table."""
    for is_tabbed, group in groupby(pieces, lambda piece: isinstance(piece, Item) and bool(piece.lines)):
        if is_tabbed:
            yield from _table([piece for piece in group if isinstance(piece, Item)])
        else:
            yield from group


def _table(items: list[Item]) -> Sequence[Item | Omission]:
    lines = [line for item in items for line in item.lines]
    width = max(len(line.texts) for line in lines)
    if len(lines) == 1 or width == 1:
        return items
    is_short = all(len(text) <= _MAX_PAIRED for line in lines for text in line.texts)
    if width == _PAIR and not (is_short and all(line.stops for line in lines)):
        return items
    places = sorted({place for line in lines for place in line.places})
    # A line may have stops of its own, as when names are centred over figures, but then it fills every column.
    partial_lines = [line for line in lines if len(line.texts) < width]
    if all(line.places and line.stops == lines[0].stops for line in lines):
        rows = [_spread(line, places) for line in lines]
    elif all(line.places and len(line.stops) == width - 1 for line in partial_lines):
        rows = [_spread(line, [0, *line.stops]) if len(line.texts) < width else line.cells for line in lines]
    else:
        return [*items, _RUN_TOGETHER] if width > _PAIR else items
    grid = [[HtmlCell(html) for html in row] for row in rows]
    has_digits = [any(map(str.isdigit, "".join(line.texts))) for line in lines]
    is_bold = [all(cell.startswith("<b>") for cell in line.cells) for line in lines[:2]]
    headers = int(is_bold == [True, False] or (len(rows[0]) > _PAIR and not has_digits[0] and any(has_digits)))
    return [replace(items[0], label="Table", html=grid_html(grid[:headers], grid[headers:]), lines=())]


def _spread(line: TabbedLine, columns: list[int]) -> list[str]:
    cells = dict(zip(line.places, line.cells, strict=True))
    return [cells.get(column, "") for column in columns]
