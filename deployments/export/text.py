from deployments.core.source_file import SourceFile
from deployments.document.attachments import attachment_titles
from deployments.document.notices import shown_lines
from deployments.export.format import Format
from deployments.results import Document, Page


def _write(document: Document, _: SourceFile | None) -> bytes:
    """Pages are separated by form feeds, as pdftotext's are."""
    titles = attachment_titles(document.pages)
    pages = (_page_text(page, titles.get(page.number, ""), shown_lines(page, document)) for page in document.pages)
    return "\f".join(pages).encode()


def _page_text(page: Page, title: str, notices: list[str]) -> str:
    paragraphs = [title, *(f"[{notice}]" for notice in notices), *(block.text for block in page.body)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


TEXT = Format(name="text", title="Text", media_type="text/plain", suffix=".txt", write=_write)
