"""A document as one text. A page that is in doubt says so in its place, in every format."""

import html

from deployments.markup.markdown import escape
from deployments.results import Block, Document, Page

_HTML_HEAD = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Document</title>
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
section + section { border-top: 1px solid #ccc; margin-top: 2rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { border: 1px solid #ccc; padding: .2rem .5rem }
math { display: inline; font-family: monospace }
math[display=block] { display: block; margin: 1rem }
[data-label=PageHeader], [data-label=PageFooter] { color: #666; font-size: .8rem }
[role=note] { background: #fff3cd; padding: .5rem }
</style>
"""


def to_markdown(document: Document) -> str:
    return _join([page_markdown(page) for page in document.pages])


def page_markdown(page: Page) -> str:
    return "\n\n".join(filter(None, [*(f"> {escape(note)}" for note in _notes(page)), page.markdown]))


def to_text(document: Document) -> str:
    """Pages are separated by form feeds, as pdftotext's are."""
    return "\f".join(
        _join([*(f"[{note}]" for note in _notes(page)), *(block.text for block in page.body)])
        for page in document.pages
    )


def to_html(document: Document) -> str:
    return _HTML_HEAD + "".join(map(_section, document.pages))


def _section(page: Page) -> str:
    notes = [f'<p role="note">{html.escape(note)}</p>' for note in _notes(page)]
    opening = f'<section data-page="{page.number}" data-width="{page.width}" data-height="{page.height}">'
    return "\n".join([opening, *notes, *map(_div, page.blocks), "</section>\n"])


def _div(block: Block) -> str:
    return f'<div data-label="{block.label}" data-bbox="{" ".join(map(str, block.bbox))}">{block.html}</div>'


def _notes(page: Page) -> list[str]:
    notes = [f"Page {page.number} could not be read: {page.error}"] if page.error else []
    notes += [f"Warning on page {page.number}: {warning}" for warning in page.warnings]
    return [" ".join(note.split()) for note in notes]


def _join(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
