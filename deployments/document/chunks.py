"""Pieces of a document for retrieval, each within one section, and each with its place on the page."""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

from deployments.document.notices import notice_lines
from deployments.document.passages import Part, Passage, passages
from deployments.document.splitting import split
from deployments.results import Chunk, Document, Place

_GAP = "\n\n"
_ID_LENGTH = 16  # Hexadecimal digits.

_unnamed = partial(Chunk, id="", index=0, sha256=None)


@dataclass
class _Draft:
    texts: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    length: int = 0
    has_body: bool = False
    level: int = 0  # Of its last heading.
    headings: list[str] = field(default_factory=list)


def chunks(document: Document) -> list[Chunk]:
    """A page with notices and no text gets an empty one, so that they are seen."""
    drafts = [draft for draft in _drafts(document) if draft.texts]
    cited = {part.block.id for draft in drafts for part in draft.parts}
    found = [_chunk(draft, cited) for draft in drafts]
    with_text = {number for chunk in found for number in chunk.pages}
    for page in document.pages if document.presentation.notices == "show" else ():
        if page.number not in with_text and (lines := notice_lines(page)):
            found.append(_unnamed(text="", pages=[page.number], notices=list(page.notices), warnings=lines))
    found.sort(key=lambda chunk: chunk.pages[0])
    return [_named(chunk, index, document.sha256) for index, chunk in enumerate(found)]


def _drafts(document: Document) -> list[_Draft]:
    """A page's header, such as an account's number, begins one as a heading does."""
    size, draft, open_headings = document.presentation.chunk_size, _Draft(), dict[int, str]()
    drafts = [draft]
    for passage in (passage for _, begun in passages(document.pages) for passage in begun):
        level = passage[0].block.level or 0
        leads = level or passage[0].block.label == "PageHeader"
        if leads and (draft.has_body or 0 < level <= draft.level):
            drafts.append(draft := _Draft())
        if level:
            open_headings = {depth: text for depth, text in open_headings.items() if depth < level}
            open_headings[level] = " ".join(word for part in passage for word in part.block.text.split())
        # A heading stays with the start of its text, if it leaves that half the room.
        room = size - draft.length if not draft.has_body and draft.length < size / 2 else size
        for text, parts in _pieces(passage, size, room):
            if draft.length + len(text) > size:
                drafts.append(draft := _Draft())
            draft.texts.append(text)
            draft.parts += parts
            draft.length += len(text) + len(_GAP)
            draft.has_body |= not leads
            draft.level, draft.headings = level or draft.level, list(open_headings.values())
    return drafts


def _pieces(passage: Passage, size: int, room: int) -> Iterator[tuple[str, list[Part]]]:
    """Each with the parts of the passage that it comes from. A passage that must be cut is cut to fit `room`."""
    markdown, end = "".join(part.markdown for part in passage), 0
    starts = list(accumulate((len(part.markdown) for part in passage[:-1]), initial=0))
    for body, head, tail in split(markdown, size if len(markdown) <= size else room) if markdown else ():
        start = markdown.index(body, end)
        end = start + len(body)
        yield head + body + tail, passage[bisect_right(starts, start) - 1 : max(bisect_left(starts, end), 1)]


def _chunk(draft: _Draft, cited: set[str]) -> Chunk:
    """It has the notices of its pages, but for those of other chunks' blocks. `cited` are all chunks' blocks."""
    text, blocks = _GAP.join(draft.texts), {part.block.id: part for part in draft.parts}
    pages = [
        page.replace(notices=[n for n in page.notices if n.block_id in blocks or n.block_id not in cited])
        for _, page in sorted({part.page.number: part.page for part in draft.parts}.items())
    ]
    return _unnamed(
        text=text,
        headings=draft.headings,
        pages=[page.number for page in pages],
        boxes=list(dict.fromkeys(Place(page=part.page.number, bbox=part.block.bbox) for part in blocks.values())),
        block_ids=list(blocks),
        notices=[notice for page in pages for notice in page.notices],
        warnings=[line for page in pages for line in notice_lines(page)],
    )


def _named(chunk: Chunk, index: int, sha256: str | None) -> Chunk:
    id = hashlib.sha256(f"{sha256} {index} {chunk.text}".encode(errors="replace")).hexdigest()[:_ID_LENGTH]
    return chunk.model_copy(update={"id": id, "index": index, "sha256": sha256})
