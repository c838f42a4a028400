"""What the embedded reader does before a model reads a page. The model waits for it, so it is done only on request."""

from dataclasses import dataclass

from deployments.options import Drafts, Options
from deployments.results import Page


@dataclass(frozen=True)
class PrePassRequest:
    options: Options
    drafts: Drafts

    @property
    def is_needed(self) -> bool:
        return self.options.mode == "lines" or self.options.text_layer == "auto" or self.drafts != "off"


@dataclass(frozen=True)
class PrePass:
    page: Page | None = None  # The embedded reader's own result, which a draft may be written from.
    final: bool = False  # That result is the answer, and the model is not needed.
