"""What the embedded reader works out about a page before a model reads it."""

from dataclasses import dataclass

from deployments.core.geometry import coincide
from deployments.options import Drafts, Options
from deployments.results import Notice, Page


@dataclass(frozen=True)
class PrePassRequest:
    options: Options
    drafts: Drafts
    locate_tables: bool  # `table_geometry` is wanted, and the model cannot find it.

    @property
    def is_needed(self) -> bool:
        options = self.options
        wanted = options.wants_lines or options.auto_rotate or options.text_layer == "auto"
        return wanted or self.locate_tables or self.drafts != "off"


@dataclass(frozen=True)
class PrePass:
    page: Page | None = None  # The embedded reader's own result, if it read the page.
    final: bool = False  # That result is the answer, and the model is not needed.
    rotation: int = 0
    draft_source: Page | None = None

    def complete(self, page: Page, request: PrePassRequest) -> Page:
        """Adds the text lines and the tables' geometry to the model's page."""
        if not self.page or page.error:
            return page
        blocks, notices = list(page.blocks), []
        if self.page.error:
            message = f"The embedded reader failed, so `lines` or table geometry may be missing: {self.page.error}"
            notices.append(Notice(code="no_place", message=message))
        if self.page.lines is not None:
            for notice in self.page.notices:
                notices.append(Notice(code="no_place", message=f"In `lines` only: {notice.message}", bbox=notice.bbox))
        for index, block in enumerate(blocks):
            if request.locate_tables and block.label == "Table":
                found = (ours.table for ours in self.page.blocks if ours.table and coincide(ours.bbox, block.bbox))
                blocks[index] = block.replace(table=next(found, None))
                if not blocks[index].table:
                    message = f"The rows and columns of block {index + 1} could not be found."
                    notices.append(Notice(code="no_place", message=message, bbox=block.bbox))
        return page.replace(blocks=blocks, lines=self.page.lines).with_notices(*notices)
