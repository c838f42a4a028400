"""Pieces of a document for retrieval, each within one section, and each with its place on the page."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import partial

from deployments.document.attachments import by_attachment
from deployments.document.excerpts import Source, excerpts
from deployments.document.notices import notice_lines
from deployments.document.passages import PARAGRAPH_GAP, captioned_passages
from deployments.results import Chunk, Document, Page, Place

_ID_LENGTH = 16  # Hexadecimal digits.
_SCREENS = 4 / 3, 16 / 10, 16 / 9  # Width to height. No paper has these shapes.
_SAME_SHAPE = 0.01

_unnamed = partial(Chunk, id="", index=0, sha256=None)


@dataclass
class _Draft:
    texts: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    length: int = 0
    has_body: bool = False
    level: int = 0  # Of its last heading.
    headings: list[str] = field(default_factory=list)


def chunks(document: Document) -> list[Chunk]:
    """A page with notices and no text gets an empty one, so that they are seen."""
    size = document.presentation.chunk_size
    drafts = [draft for pages in by_attachment(document.pages) for draft in _drafts(pages, size) if draft.texts]
    cited = {source.block.id for draft in drafts for source in draft.sources}
    found = [_chunk(draft, cited) for draft in drafts]
    with_text = {number for chunk in found for number in chunk.pages}
    for page in document.pages if document.presentation.notices == "show" else ():
        if page.number not in with_text and (lines := notice_lines(page)):
            notices = list(page.notices)
            found.append(
                _unnamed(text="", attachment=page.attachment, pages=[page.number], notices=notices, warnings=lines)
            )
    found.sort(key=lambda chunk: chunk.pages[0])
    return [_named(chunk, index, document.sha256) for index, chunk in enumerate(found)]


def _drafts(pages: list[Page], size: int) -> list[_Draft]:
    """A page's header, such as an account's number, begins one as a heading does. So does a slide."""
    draft, open_headings = _Draft(), dict[int, str]()
    drafts, slides = [draft], {page.number for page in pages if _is_slide(page)}
    for passage in captioned_passages(pages):
        page, level = passage[0].page, passage[0].block.level or 0
        leads = level or passage[0].block.label == "PageHeader"
        is_new_slide = page.number in slides and draft.sources and draft.sources[-1].page is not page
        if is_new_slide or (leads and (draft.has_body or 0 < level <= draft.level)):
            drafts.append(draft := _Draft())
        if level:
            open_headings = {depth: text for depth, text in open_headings.items() if depth < level}
            open_headings[level] = " ".join(word for part in passage for word in part.block.text.split())
        # A heading stays with the start of its text, if it leaves that half the room.
        room = size - draft.length if not draft.has_body and draft.length < size / 2 else size
        for text, sources in excerpts(passage, size, room):
            if draft.length + len(text) > size:
                drafts.append(draft := _Draft())
            draft.texts.append(text)
            draft.sources += sources
            draft.length += len(text) + len(PARAGRAPH_GAP)
            draft.has_body |= not leads
            draft.level, draft.headings = level or draft.level, list(open_headings.values())
    return drafts


def _is_slide(page: Page) -> bool:
    """Of the pages that are not drawn, only slides and sheets give their blocks places. Both stand by themselves."""
    if page.source == "native" and any(block.bbox != (0, 0, page.width, page.height) for block in page.blocks):
        return True
    return any(math.isclose(page.width, page.height * shape, rel_tol=_SAME_SHAPE) for shape in _SCREENS)


def _chunk(draft: _Draft, cited: set[str]) -> Chunk:
    """It has the notices of its pages, but for those of other chunks' blocks. `cited` are all chunks' blocks."""
    block_ids = dict.fromkeys(source.block.id for source in draft.sources)
    pages = [
        page.replace(notices=[n for n in page.notices if n.block_id in block_ids or n.block_id not in cited])
        for _, page in sorted({source.page.number: source.page for source in draft.sources}.items())
    ]
    return _unnamed(
        text=PARAGRAPH_GAP.join(draft.texts),
        attachment=pages[0].attachment,
        headings=draft.headings,
        pages=[page.number for page in pages],
        boxes=list(dict.fromkeys(Place(page=source.page.number, bbox=source.box) for source in draft.sources)),
        block_ids=list(block_ids),
        notices=[notice for page in pages for notice in page.notices],
        warnings=[line for page in pages for line in notice_lines(page)],
    )


def _named(chunk: Chunk, index: int, sha256: str | None) -> Chunk:
    id = hashlib.sha256(f"{sha256} {index} {chunk.text}".encode(errors="replace")).hexdigest()[:_ID_LENGTH]
    return chunk.model_copy(update={"id": id, "index": index, "sha256": sha256})
