from deployments.core.source_file import SourceFile
from deployments.document.attachments import attachment_titles
from deployments.document.notices import shown_lines
from deployments.document.passages import Passage, passages
from deployments.export.format import Format
from deployments.markup.inline import escape
from deployments.markup.markdown import to_markdown
from deployments.markup.sanitize import element
from deployments.options import Presentation
from deployments.results import FIGURES, Document, Page


def _write(document: Document, _: SourceFile | None) -> bytes:
    return (document_markdown(document) + "\n").encode()


def document_markdown(document: Document, placeholder: str = "") -> str:
    """`placeholder` stands for each figure that has no picture."""
    texts: list[str] = []
    unmarked = {page.number for page in document.pages if document.presentation.page_markers}
    titles = {number: to_markdown(element("h1", title)) for number, title in attachment_titles(document.pages).items()}
    for page, begun in passages(document.pages):
        texts += [_marker(page, unmarked), titles.get(page.number, "")]
        texts += [*map(quoted, shown_lines(page, document)), page.answer or ""]
        for passage in begun:
            if (block := passage[0].block).picture:
                texts.append(f"![{block.label}]({block.picture.url})")
            elif block.label in FIGURES:
                texts.append(placeholder)
            texts.append(_with_markers(passage, unmarked))
    return "\n\n".join(filter(None, texts))


def page_markdown(page: Page, placeholder: str = "", presentation: Presentation | None = None) -> str:
    """The same for one page, with nothing joined to it from another. It cannot tell where an attachment begins."""
    page = page.replace(attachment=None)
    alone = Document(model=page.model, page_count=1, pages=(page,), presentation=presentation or Presentation())
    return document_markdown(alone, placeholder)


def _marker(page: Page, unmarked: set[int]) -> str:
    if page.number not in unmarked:
        return ""
    unmarked.remove(page.number)
    return f"<!-- page {page.number} -->"


def _with_markers(passage: Passage, unmarked: set[int]) -> str:
    """A marker that began a line would end the paragraph or the table, so it goes after the last word before it."""
    texts = [passage[0].markdown]
    for part in passage[1:]:
        if marker := _marker(part.page, unmarked):
            before = texts.pop()
            words = before.rstrip().removesuffix(" |")
            texts.append(f"{words} {marker}{before[len(words) :]}")
        texts += [part.markdown] if part.markdown else []
    return "".join(texts)


def quoted(line: str) -> str:
    return f"> {escape(line)}"


MARKDOWN = Format(
    name="markdown", title="Markdown", media_type="text/markdown", suffix=".md", write=_write, links_pictures=True
)
