"""Pages to a document, whichever reader made them. Every answer that is not streamed starts from `assemble`."""

from collections.abc import Iterable

from deployments.document.furniture import leave_out_running_text
from deployments.options import Options
from deployments.results import Document, Page


def assemble(pages: Iterable[Page], options: Options, *, model: str, page_count: int) -> Document:
    """`pages` are the chosen ones, in order. `page_count` is the whole file's."""
    document = Document(model=model, page_count=page_count, pages=[as_asked(page, options) for page in pages])
    leave_out_running_text(document.pages)
    return document


def as_asked(page: Page, options: Options) -> Page:
    """A job stores lines that nobody has asked for, in case a searchable PDF is wanted later."""
    return page if options.wants_lines or page.lines is None else page.model_copy(update={"lines": None})
