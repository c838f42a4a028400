"""A document as Azure's `analyzeResult`.

An object for every word takes a hundred times the room of its text, so each page becomes JSON as soon as it is made.
"""

import json

from deployments.core.lines.aligner import lines_by_block
from deployments.core.page_result import make_block
from deployments.document.notices import notice_lines, warning_lines
from deployments.markup.sanitize import element
from deployments.results import Block, Document, Page
from serve_app.api.compat.azure.content import PAGE_BREAKS, write_page
from serve_app.api.compat.azure.elements import Elements, Json
from serve_app.api.compat.azure.fields import Fields
from serve_app.api.compat.azure.frame import Frame
from serve_app.api.compat.azure.request import API_VERSION, LAYOUT, Analysis, ContentFormat
from serve_app.api.compat.azure.spans import Spans


def succeeded(document: Document, analysis: Analysis, times: Json, fields: Fields | None = None) -> bytes:
    """The body of the last poll."""
    texts, lists = _write_pages(document, analysis)
    result: Json = {
        "apiVersion": API_VERSION,
        "modelId": analysis.model,
        "stringIndexType": analysis.index_type,
        "contentFormat": analysis.content_format,
        "content": PAGE_BREAKS[analysis.content_format].join(texts),
        "styles": [],
        "warnings": [warning for page in document.pages for warning in _warnings(page)],
    }
    if fields:
        whole = Spans(result["content"], analysis.index_type).span(0, len(result["content"]))
        result["documents"] = [{"docType": analysis.model, "fields": fields.by_name, "confidence": 1, "spans": [whole]}]
        result["warnings"] += [{"code": "QueryFields", "message": message} for message in fields.warnings]
    if analysis.model != LAYOUT:
        del lists["tables"]
    arrays = {name: b"[%b]" % b",".join(items) for name, items in lists.items()}
    return _object({"status": "succeeded"} | times, {"analyzeResult": _object(result, arrays)})


def to_json(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _object(fields: Json, written: dict[str, bytes]) -> bytes:
    """A JSON object, some of whose values are JSON already."""
    more = (piece for name, value in written.items() for piece in (f',"{name}":'.encode(), value))
    return b"".join([to_json(fields).removesuffix(b"}"), *more, b"}"])


def _write_pages(document: Document, analysis: Analysis) -> tuple[list[str], dict[str, list[bytes]]]:
    """Each page's content, and the items of the result's long lists."""
    format, texts, offset = analysis.content_format, [], 0
    lists: dict[str, list[bytes]] = {"pages": [], "paragraphs": [], "tables": []}
    for page in document.pages:
        blocks = _notices(page, format) + [block for block in page.blocks if block.text.strip()]
        text, written = write_page(blocks, format)
        frame, spans = Frame(page, analysis.dpi), Spans(text, analysis.index_type, offset)
        elements = Elements(
            frame,
            spans,
            is_layout=analysis.model == LAYOUT,
            has_title=bool(document.title),
            first_paragraph=len(lists["paragraphs"]),
        )
        lines = lines_by_block(page.replace(blocks=blocks))[0]
        for block, its_lines in zip(written, lines, strict=True):
            elements.add(block, its_lines)
        found = {"words": elements.words, "lines": elements.lines, "spans": [spans.span(0, len(text))]}
        lists["pages"].append(to_json({"pageNumber": page.number} | frame.measures() | found))
        lists["paragraphs"] += map(to_json, elements.paragraphs)
        lists["tables"] += map(to_json, elements.tables)
        texts.append(text)
        offset = spans.end + len(PAGE_BREAKS[format])
    return texts, lists


def _warnings(page: Page) -> list[Json]:
    codes = ["PageFailed"] * bool(page.error) + ["PageDoubtful"] * len(warning_lines(page))
    return [
        {"code": code, "message": notice, "target": str(page.number)}
        for code, notice in zip(codes, notice_lines(page), strict=True)
    ]


def _notices(page: Page, format: ContentFormat) -> list[Block]:
    """Applications read only `content` or the lines, and not `warnings`. So a notice also opens its page."""
    # A doubt about polygons alone need not stand in a text that is right.
    notices = notice_lines(page.replace(notices=[notice for notice in page.notices if notice.code != "no_place"]))
    marked = [element("blockquote", text) if format == "markdown" else element("p", f"[{text}]") for text in notices]
    return [make_block("Text", (0, 0, page.width, 0), html, None) for html in marked]
