from deployments.core.source_file import SourceFile
from deployments.document.passages import SEAM, Passage, passages
from deployments.export.format import Format
from deployments.markup.inline import escape
from deployments.results import Document, Page


def _write(document: Document, _: SourceFile | None) -> bytes:
    return (document_markdown(document) + "\n").encode()


def document_markdown(document: Document) -> str:
    parts: list[str] = []
    unmarked = {page.number for page in document.pages if document.presentation.page_markers}
    for page, begun in passages(document.pages):
        parts.append(_marker(page, unmarked))
        parts += map(_quoted, document.shown_notices(page))
        parts += [_passage(passage, unmarked) for passage in begun] if page.blocks else [page.markdown]
    return "\n\n".join(filter(None, parts))


def markdown_by_page(document: Document) -> list[str]:
    """The same, with nothing joined across pages."""
    return [document_markdown(document.model_copy(update={"pages": [page]})) for page in document.pages]


def _marker(page: Page, unmarked: set[int]) -> str:
    if page.number not in unmarked:
        return ""
    unmarked.remove(page.number)
    return f"<!-- page {page.number} -->"


def _passage(passage: Passage, unmarked: set[int]) -> str:
    """A page that begins within it is marked at the seam, which never starts a line."""
    first, *later = passage.markdown().split(SEAM)
    markers = [_marker(page, unmarked) for page, _ in passage.parts[1:]]
    text = first + "".join(f"{marker and ' '}{marker}{rest}" for marker, rest in zip(markers, later, strict=True))
    picture = passage.first.picture
    return f"![{passage.first.label}]({picture.url})\n\n{text}".rstrip() if picture else text


def page_markdown(page: Page) -> str:
    """The page's notices and its text, with each picture's URL in place of its name."""
    markdown = page.markdown
    for picture in filter(None, (block.picture for block in page.blocks)):
        markdown = markdown.replace(f"]({picture.name})", f"]({picture.url})", 1)
    return "\n\n".join(filter(None, [*quoted_notices(page), markdown]))


def quoted_notices(page: Page) -> list[str]:
    return list(map(_quoted, page.notices))


def _quoted(notice: str) -> str:
    return f"> {escape(notice)}"


MARKDOWN = Format(
    name="markdown", title="Markdown", media_type="text/markdown", suffix=".md", write=_write, links_pictures=True
)
