from html import escape

from deployments.core.source_file import SourceFile
from deployments.document.attachments import attachment_titles
from deployments.document.notices import shown_lines
from deployments.export.format import Format
from deployments.markup.direction import is_rtl
from deployments.results import Block, Document, Page

_HEAD = """<!doctype html>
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


def _write(document: Document, _: SourceFile | None) -> bytes:
    head = _HEAD.replace("Document</title>", f"{escape(document.title or 'Document')}</title>")
    titles = attachment_titles(document.pages)
    sections = (_section(page, titles.get(page.number), shown_lines(page, document)) for page in document.pages)
    return (head + "".join(sections)).encode()


def _section(page: Page, title: str | None, notices: list[str]) -> str:
    opening = f'<section data-page="{page.number}" data-width="{page.width}" data-height="{page.height}">'
    opening += f"\n<h1>{escape(title)}</h1>" if title else ""
    notes = [f'<p role="note">{escape(notice)}</p>' for notice in notices]
    return "\n".join([opening, *notes, *map(_div, page.blocks), "</section>\n"])


def _div(block: Block) -> str:
    image = f'<img alt="{block.label}" src="{escape(block.picture.url)}">' if block.picture else ""
    bbox = " ".join(map(str, block.bbox))
    direction = ' dir="rtl"' if is_rtl(block.text) else ""
    names = f' id="{escape(block.id)}"' + (f' data-continues="{escape(block.continues)}"' if block.continues else "")
    return f'<div data-label="{block.label}" data-bbox="{bbox}"{names}{direction}>{image}{block.html}</div>'


HTML = Format(name="html", title="HTML", media_type="text/html", suffix=".html", write=_write)
