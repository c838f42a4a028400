"""Pieces of a document for retrieval, each within one section, and each with its place on the page."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from deployments.document.passages import SEAM, Passage, passages
from deployments.document.splitting import split
from deployments.results import Block, Chunk, Document, Page, Place

_GAP = "\n\n"
_ID_LENGTH = 16  # Hexadecimal digits.

Parts = list[tuple[Page, Block]]


@dataclass
class _Draft:
    texts: list[str] = field(default_factory=list)
    parts: Parts = field(default_factory=list)
    length: int = 0
    has_body: bool = False
    headings: list[str] = field(default_factory=list)


def chunks(document: Document) -> Iterator[Chunk]:
    """A page with notices and no text gets an empty one, so that they are seen."""
    size, draft, open_headings = document.presentation.chunk_size, _Draft(), dict[int, str]()
    drafts, silent = [draft], []
    for page, begun in passages(document.pages):
        if page.notices and not any(block.text for block in page.body) and document.presentation.notices == "show":
            silent.append(page)
        for passage in begun:
            if level := passage.first.level:
                if draft.has_body or (draft.texts and level <= max(open_headings, default=0)):
                    drafts.append(draft := _Draft())
                open_headings = {depth: text for depth, text in open_headings.items() if depth < level}
                open_headings[level] = " ".join(word for _, block in passage.parts for word in block.text.split())
            # A heading stays with the start of its text, if it leaves that half the room.
            room = size - draft.length if not draft.has_body and draft.length < size / 2 else size
            for text, parts in _pieces(passage, size, room):
                if draft.length + len(text) > size:
                    drafts.append(draft := _Draft())
                draft.texts.append(text)
                draft.parts += parts
                draft.length += len(text) + len(_GAP)
                draft.has_body |= not level
                draft.headings = list(open_headings.values())
    found = [_chunk(draft, number) for number, draft in enumerate(drafts) if draft.texts]
    found += [
        Chunk(id=_id(f"page {page.number}"), text="", pages=[page.number], warnings=page.notices) for page in silent
    ]
    return iter(sorted(found, key=lambda chunk: chunk.pages[0]))


def _pieces(passage: Passage, size: int, room: int) -> Iterator[tuple[str, Parts]]:
    """Each with the parts of the passage that it comes from. A passage that must be cut is cut to fit `room`."""
    markdown, index = passage.markdown(), 0
    for piece in split(markdown, size if len(markdown) <= size else room):
        stretches = piece.split(SEAM)
        parts = [passage.parts[index + step] for step, stretch in enumerate(stretches) if _has_text(stretch)]
        if text := piece.replace(SEAM, "").strip():
            yield text, parts or [passage.parts[index]]
        index += len(stretches) - 1


def _has_text(stretch: str) -> bool:
    return bool(stretch.replace("</td></tr>", "").replace("</table>", "").strip("| \n"))


def _chunk(draft: _Draft, number: int) -> Chunk:
    text, pages = _GAP.join(draft.texts), {page.number: page for page, _ in draft.parts}
    places = dict.fromkeys((page.number, block.bbox) for page, block in draft.parts)
    return Chunk(
        id=_id(f"{number} {text}"),
        text=text,
        headings=draft.headings,
        pages=sorted(pages),
        boxes=[Place(page=page, bbox=bbox) for page, bbox in places],
        warnings=[notice for page in pages.values() for notice in page.notices],
        block_ids=list(dict.fromkeys(block.id for _, block in draft.parts)),
    )


def _id(content: str) -> str:
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:_ID_LENGTH]
