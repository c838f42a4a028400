"""One sheet's cells. Only those that hold something are kept, so empty stretches cost nothing."""

from collections import defaultdict
from typing import IO, Any

from openpyxl.utils.cell import get_column_letter, range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from deployments.errors import Refusal
from deployments.native.content import Omission
from deployments.native.drawingml import TRUE, Element, Relationships
from deployments.native.excel.values import GENERAL, Cell, NumberFormat

MAX_USED_RANGE = 100_000_000  # Cells. Far more than fit in the XML that a file may have.
_MAX_COLUMNS = 16_384  # Excel's own limit.
_HIDDEN_ROWS = Omission("Hidden or filtered rows were left out.", "left_out")
_HIDDEN_COLUMNS = Omission("Hidden columns were left out.", "left_out")

Range = tuple[int, int, int, int]  # The first column and row, then the last, counted from 1.


class _Parser(WorkSheetParser):
    """openpyxl's worksheets make a cell for every place in a merged range, and cannot give both formula and value."""

    has_sparklines = False

    def parse_cell(self, element: Element) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if cell["value"] is None and element.get("t") != "str" and (formula := element.find(FORMULA_TAG)) is not None:
            cell |= {"value": f"={formula.text or '…'}", "lacks_value": True}
        elif element.get("vm") and cell["data_type"] == "e":
            cell |= {"value": None, "is_rich": True}
        return cell

    def parse_formatting(self, element: Element) -> None:
        """Conditional formats change only a cell's looks."""

    def parse_extensions(self, element: Element) -> None:
        self.has_sparklines |= element.find(".//{*}sparkline") is not None


class Sheet:
    def __init__(
        self, name: str, xml: IO[bytes], strings: list[str], formats: list[NumberFormat], relationships: Relationships
    ) -> None:
        self.name = name
        self.rows: dict[int, dict[int, Cell]] = {}
        self.omissions: list[tuple[int, Omission]] = []  # Each with its row.
        if claimed := _Parser(xml, strings).parse_dimensions():
            self._check_range(claimed)
        xml.seek(0)
        parser = _Parser(xml, strings, data_only=True)
        unvalued: dict[int, list[int]] = defaultdict(list)
        for number, cells in parser.parse():
            row = {}
            for cell in cells:
                style, value = cell["style_id"] or 0, cell["value"]
                if value is not None and not (isinstance(value, str) and not value.strip()):
                    row[cell["column"]] = Cell(value, formats[style] if style < len(formats) else GENERAL)
                if "lacks_value" in cell:
                    unvalued[number].append(cell["column"])
                elif "is_rich" in cell:
                    self.omissions.append((number, Omission("A picture or a linked data type in a cell was not read.")))
            if row:
                self.rows[number] = row
        self._check_range((1, 1, max(map(max, self.rows.values()), default=1), max(self.rows, default=1)))
        self.hidden_rows = {int(row) for row, stated in parser.row_dimensions.items() if stated.get("hidden") in TRUE}
        self._leave_out_hidden(parser)
        self.unvalued = {
            number: [f"{get_column_letter(column)}{number}" for column in columns if column in self.rows[number]]
            for number, columns in unvalued.items()
            if number in self.rows
        }
        self.merges: list[Range] = (
            [each.bounds for each in parser.merged_cells.mergeCell] if parser.merged_cells else []
        )
        self.header_footer = getattr(parser, "HeaderFooter", None)
        for link in parser.hyperlinks.hyperlink:
            column, number, *_ = range_boundaries(link.ref)
            if linked := self.rows.get(number, {}).get(column):
                url = relationships.url(link.id)
                linked.url = f"{url}#{link.location}" if url and link.location else url
        if parser.has_sparklines:
            self.omissions.append((0, Omission("Sparklines were not read.")))

    @property
    def characters(self) -> int:
        return sum(len(cell.value) for row in self.rows.values() for cell in row.values() if cell.is_text)

    def _check_range(self, used: Range) -> None:
        first_column, first_row, last_column, last_row = (edge or 1 for edge in used)
        if (cells := (last_column - first_column + 1) * (last_row - first_row + 1)) > MAX_USED_RANGE:
            raise Refusal(
                "file_too_large",
                f"The sheet “{self.name}” has a used range of {cells:,} cells, and the limit is {MAX_USED_RANGE:,}. "
                "Delete its empty rows and columns.",
            )

    def _leave_out_hidden(self, parser: _Parser) -> None:
        hidden_columns = {
            column
            for stated in parser.column_dimensions.values()
            if stated.get("hidden") in TRUE
            for column in range(int(stated["min"]), min(int(stated["max"]), _MAX_COLUMNS) + 1)
        }
        for number, row in list(self.rows.items()):
            if number in self.hidden_rows:
                self.omissions.append((number, _HIDDEN_ROWS))
                row.clear()
            for column in [column for column in row if column in hidden_columns]:
                self.omissions.append((number, _HIDDEN_COLUMNS))
                del row[column]
            if not row:
                del self.rows[number]
