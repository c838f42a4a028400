"""One sheet's cells. Only those that hold something are kept, so empty stretches cost nothing.

openpyxl's worksheets make a cell for every place in a merged range, and give neither fonts within a cell nor both a
formula and its value.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from lxml import etree
from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.utils.datetime import from_ISO8601

from deployments.native.content import Omission
from deployments.native.elements import TRUE, Element, R, Relationships
from deployments.native.excel.values import Cell, Styles, text_of

_MAX_COLUMNS = 16_384  # Excel's own limit.
_HIDDEN_ROWS = Omission("Hidden or filtered rows were left out.", "left_out")
_HIDDEN_COLUMNS = Omission("Hidden columns were left out.", "left_out")
_HIDDEN_VALUES = Omission("Values that their format hides were left out.", "left_out")
_STRUCK_BY_RULE = Omission("A conditional format strikes out some cells. They are not marked.", "other")

Range = tuple[int, int, int, int]  # The first column and row, then the last, counted from 1.
Rows = dict[int, dict[int, Cell]]  # By the row's number, and then the column's.


def shared_strings(xml: IO[bytes]) -> list[str]:
    return [text_of(each) for each in _one_by_one(etree.iterparse(xml, tag="{*}si", resolve_entities=False))]


def _one_by_one(parser: Any) -> Iterator[Element]:
    """Each is dropped once it is read, so that the whole tree is never held."""
    for _, element in parser:
        yield element
        element.clear()
        if (previous := element.getprevious()) is not None and previous.tag == element.tag:
            element.getparent().remove(previous)


class Sheet:
    def __init__(
        self, name: str, xml: IO[bytes], strings: list[str], styles: Styles, relationships: Relationships
    ) -> None:
        self.name, self._strings, self._styles = name, strings, styles
        self.rows: Rows = {}
        self.omissions: list[tuple[int, Omission]] = []  # Each with its row.
        self.unvalued: dict[int, list[str]] = defaultdict(list)  # By row, the formulas that have no stored value.
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()
        parser = etree.iterparse(xml, tag=("{*}col", "{*}row"), resolve_entities=False)
        number = 0
        for element in _one_by_one(parser):
            if element.tag.endswith("col") and _is_hidden(element, "width"):
                self.hidden_columns.update(
                    range(int(element.get("min")), min(int(element.get("max")), _MAX_COLUMNS) + 1)
                )
            elif element.getparent().tag.endswith("sheetData"):
                number = int(float(element.get("r", number + 1)))
                self._read_row(number, element)
        root = parser.root
        self.header_footer = root.find("{*}headerFooter")
        self.merges: list[Range] = [range_boundaries(each.get("ref")) for each in root.iterfind("{*}mergeCells/*")]
        for link in root.iterfind("{*}hyperlinks/{*}hyperlink"):
            column, number, *_ = range_boundaries(link.get("ref"))
            if linked := self.rows.get(number, {}).get(column):
                url, place = relationships.url(link.get(f"{R}id")), link.get("location")
                linked.url = f"{url}#{place}" if url and place else url
        if root.find("{*}extLst//{*}sparkline") is not None:
            self.omissions.append((0, Omission("Sparklines were not read.")))
        if any(rule.get("dxfId") in styles.striking for rule in root.iterfind("{*}conditionalFormatting/{*}cfRule")):
            self.omissions.append((0, _STRUCK_BY_RULE))

    @property
    def characters(self) -> int:
        return sum(len(cell.value) for row in self.rows.values() for cell in row.values() if cell.is_text)

    def _read_row(self, number: int, row: Element) -> None:
        if is_hidden := _is_hidden(row, "ht"):
            self.hidden_rows.add(number)
        column, omissions = 0, []
        for element in row.iterchildren("{*}c"):
            reference = element.get("r")
            column = column_index_from_string(reference.rstrip("0123456789")) if reference else column + 1
            value, is_formula = self._value(element) if len(element) else (None, False)
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            style = self._styles[element.get("s", "0")]
            if is_hidden or column in self.hidden_columns:
                omissions.append(_HIDDEN_ROWS if is_hidden else _HIDDEN_COLUMNS)
            elif style.hides(value):
                omissions.append(_HIDDEN_VALUES)
            elif element.get("vm") and element.get("t") == "e":
                omissions.append(Omission("A picture or a linked data type in a cell was not read."))
            else:
                self.rows.setdefault(number, {})[column] = Cell(value, style)
                if is_formula:
                    self.unvalued[number].append(f"{get_column_letter(column)}{number}")
        self.omissions += [(number, omission) for omission in dict.fromkeys(omissions)]

    def _value(self, cell: Element) -> tuple[Any, bool]:
        """And whether it is a formula, for want of a stored value."""
        kind = cell.get("t", "n")
        if kind == "inlineStr" and (holder := next(cell.iterchildren("{*}is"), None)) is not None:
            return text_of(holder), False
        if not (text := next((value.text for value in cell.iterchildren("{*}v")), None)):
            formula = cell.find("{*}f")
            return (None, False) if formula is None or kind == "str" else (f"={formula.text or '…'}", True)
        if kind == "s":
            return self._strings[int(text)], False
        with suppress(ValueError):
            if kind == "n":
                return int(text) if text.removeprefix("-").isdecimal() else float(text), False
            if kind == "d":
                return from_ISO8601(text), False
        return text in TRUE if kind == "b" else text, False


def _is_hidden(row_or_column: Element, size: str) -> bool:
    return row_or_column.get("hidden") in TRUE or row_or_column.get(size) in ("0", "0.0")
