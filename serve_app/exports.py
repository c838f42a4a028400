"""A document as one text. A page that is in doubt says so in its place, in every format."""

import html
from collections.abc import Callable
from operator import attrgetter
from typing import Literal

from deployments.core.markup.inline import escape
from deployments.results import Block, Document, Page, Picture

Format = Literal["json", "ndjson", "markdown", "html", "text", "pdf"]

_HTML_HEAD = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Document</title>
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
section + section { border-top: 1px solid #ccc; margin-top: 2rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { border: 1px solid #ccc; padding: .2rem .5rem }
img { max-width: 100% }
math { display: inline; font-family: monospace }
math[display=block] { display: block; margin: 1rem }
[data-label=PageHeader], [data-label=PageFooter] { color: #666; font-size: .8rem }
[role=note] { background: #fff3cd; padding: .5rem }
</style>
"""


def to_markdown(document: Document, link: Callable[[Picture], str] = attrgetter("url")) -> str:
    return _join([page_markdown(page, link) for page in document.pages])


def page_markdown(page: Page, link: Callable[[Picture], str] = attrgetter("url")) -> str:
    """`link` says where a picture is to be found."""
    markdown = page.markdown
    for picture in filter(None, (block.picture for block in page.blocks)):
        markdown = markdown.replace(f"]({picture.name})", f"]({link(picture)})", 1)
    return "\n\n".join(filter(None, [*(f"> {escape(note)}" for note in notes(page)), markdown]))


def to_ndjson(document: Document) -> str:
    return "".join(map(page_line, document.pages))


def page_line(page: Page) -> str:
    return page.model_dump_json() + "\n"


def to_text(document: Document) -> str:
    """Pages are separated by form feeds, as pdftotext's are."""
    return "\f".join(
        _join([*(f"[{note}]" for note in notes(page)), *(block.text for block in page.body)]) for page in document.pages
    )


def to_html(document: Document) -> str:
    return _HTML_HEAD + "".join(map(_section, document.pages))


def _section(page: Page) -> str:
    doubts = [f'<p role="note">{html.escape(note)}</p>' for note in notes(page)]
    opening = f'<section data-page="{page.number}" data-width="{page.width}" data-height="{page.height}">'
    return "\n".join([opening, *doubts, *map(_div, page.blocks), "</section>\n"])


def _div(block: Block) -> str:
    image = f'<img alt="{block.label}" src="{html.escape(block.picture.url)}">' if block.picture else ""
    return f'<div data-label="{block.label}" data-bbox="{" ".join(map(str, block.bbox))}">{image}{block.html}</div>'


def notes(page: Page) -> list[str]:
    """Why a page is in doubt, a line for each reason."""
    reasons = [f"Page {page.number} could not be read: {page.error}"] if page.error else []
    reasons += [f"Warning on page {page.number}: {warning}" for warning in page.warnings]
    return [" ".join(reason.split()) for reason in reasons]


def _join(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


WRITERS: dict[str, Callable[[Document], str]] = {
    "json": Document.model_dump_json,
    "ndjson": to_ndjson,
    "markdown": to_markdown,
    "html": to_html,
    "text": to_text,
}
