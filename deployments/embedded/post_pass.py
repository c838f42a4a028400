"""What the embedded reader adds to a page that a model has read."""

from dataclasses import dataclass

from deployments.core.geometry import coincide
from deployments.results import Block, Notice, NoticeCode, Page


@dataclass(frozen=True)
class PostPassRequest:
    page: Page
    unplaced: list[Block]  # Those whose lines the ink did not show.
    locate_tables: bool = False  # `table_geometry` is wanted, and the model cannot find it.
    second_reading: bool = False
    read_lines: bool = False  # They are wanted, and the model gave only the layout.

    @property
    def is_needed(self) -> bool:
        return bool(self.unplaced) or self.locate_tables or self.second_reading or self.read_lines

    def failed(self, cause: str) -> Page:
        """The model's reading stands."""
        code: NoticeCode = "unchecked" if self.second_reading else "no_place"
        lacking = "the numbers were not read again" if self.second_reading else "lines or cells may be misplaced"
        return self.page.with_notices(Notice(code=code, message=f"The embedded reader failed, so {lacking}: {cause}"))


def with_table_geometry(page: Page, ours: Page) -> Page:
    """From the tables that the embedded reader found in the same places."""
    blocks, notices = list(page.blocks), []
    for index, block in enumerate(blocks):
        if block.label == "Table":
            found = (table.table for table in ours.blocks if table.table and coincide(table.bbox, block.bbox))
            blocks[index] = block.replace(table=next(found, None))
            if not blocks[index].table:
                message = f"The rows and columns of block {index + 1} could not be found."
                notices.append(Notice(code="no_place", message=message, bbox=block.bbox))
    return page.replace(blocks=blocks).with_notices(*notices)
