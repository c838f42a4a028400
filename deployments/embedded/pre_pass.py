"""What the embedded reader works out about a page before a model reads it."""

from dataclasses import dataclass

from deployments.core.geometry import coincide
from deployments.options import Drafts, Options
from deployments.results import Page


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
        if self.page.error:
            page.warnings.append(
                f"The embedded reader failed, so `lines` or table geometry may be missing: {self.page.error}"
            )
        if self.page.lines is not None:
            page.lines = self.page.lines
            page.warnings += [f"In `lines` only: {warning}" for warning in self.page.warnings]
        for number, block in enumerate(page.blocks, 1):
            if request.locate_tables and block.label == "Table":
                found = (ours.table for ours in self.page.blocks if ours.table and coincide(ours.bbox, block.bbox))
                block.table = next(found, None)
                if not block.table:
                    page.warnings.append(f"The rows and columns of block {number} could not be found.")
        return page
