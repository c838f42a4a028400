"""Pages to a document, whichever reader made them. Every answer that is not streamed starts from `assemble`."""

from collections.abc import Iterable

from deployments.core.blocks import block_markdown
from deployments.document.furniture import leave_out_running_text
from deployments.document.headings import find_headings
from deployments.document.joins import mark_continuations
from deployments.document.outline import set_levels
from deployments.document.styles import Styles
from deployments.options import Options
from deployments.results import Document, Page


def assemble(pages: Iterable[Page], options: Options, *, model: str, page_count: int) -> Document:
    """`pages` are the chosen ones, in order, and are changed. `page_count` is the whole file's."""
    chosen = [as_asked(page, options) for page in pages]
    styles = Styles(chosen)
    leave_out_running_text(chosen, styles)
    title, outline = set_levels(find_headings(chosen, styles))
    mark_continuations(chosen)
    for page in chosen:
        for block in page.blocks:
            block.markdown = block.markdown or block_markdown(block)  # A page that was stored or streamed has lost it.
        if page.blocks:  # Otherwise it may be a model's answer to a prompt.
            page.write_markdown()
    return Document(
        model=model, page_count=page_count, title=title, outline=outline, pages=chosen, presentation=options
    )


def as_asked(page: Page, options: Options) -> Page:
    """With its blocks' ids. A job stores lines that nobody has asked for, in case a searchable PDF is wanted later."""
    for count, block in enumerate(page.blocks, 1):
        block.id = f"p{page.number}-b{count}"
    return page if options.wants_lines or page.lines is None else page.model_copy(update={"lines": None})
