"""What the embedded reader adds to a prompted model's work."""

from dataclasses import dataclass

from deployments.core.geometry import coincide
from deployments.results import Page


@dataclass(frozen=True)
class Survey:
    page: Page | None = None  # The embedded reader's own, if it read the page.
    final: bool = False  # That page needs no model.
    turns: int = 0  # Quarters clockwise from upright.
    guess: Page | None = None  # To be drafted from.

    def complete(self, page: Page, tables: bool) -> Page:
        """The model's page with the text lines and, if `tables`, their geometry."""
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
            if tables and block.label == "Table":
                found = (ours.table for ours in self.page.blocks if ours.table and coincide(ours.bbox, block.bbox))
                block.table = next(found, None)
                if not block.table:
                    page.warnings.append(f"The rows and columns of block {number} could not be found.")
        return page
