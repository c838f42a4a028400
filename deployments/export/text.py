from deployments.core.source_file import SourceFile
from deployments.document.notices import shown_lines
from deployments.export.format import Format
from deployments.results import Document, Page


def _write(document: Document, _: SourceFile | None) -> bytes:
    """Pages are separated by form feeds, as pdftotext's are."""
    return "\f".join(_page_text(page, shown_lines(page, document)) for page in document.pages).encode()


def _page_text(page: Page, notices: list[str]) -> str:
    paragraphs = [f"[{notice}]" for notice in notices] + [block.text for block in page.body]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


TEXT = Format(name="text", title="Text", media_type="text/plain", suffix=".txt", write=_write)
