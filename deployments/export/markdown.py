from deployments.core.markup.inline import escape
from deployments.core.source_file import SourceFile
from deployments.export.format import Format
from deployments.export.notices import notices
from deployments.results import Document, Page


def _write(document: Document, _: SourceFile | None) -> bytes:
    pages = filter(None, map(page_markdown, document.pages))
    return ("\n\n".join(pages) + "\n").encode()


def page_markdown(page: Page) -> str:
    """The page's notices and its text, with each picture's URL in place of its name."""
    markdown = page.markdown
    for picture in filter(None, (block.picture for block in page.blocks)):
        markdown = markdown.replace(f"]({picture.name})", f"]({picture.url})", 1)
    return "\n\n".join(filter(None, [*quoted_notices(page), markdown]))


def quoted_notices(page: Page) -> list[str]:
    return [f"> {escape(notice)}" for notice in notices(page)]


MARKDOWN = Format(
    name="markdown", title="Markdown", media_type="text/markdown", suffix=".md", write=_write, links_pictures=True
)
