"""The document as it is read: each paragraph, list and table whole, where it begins."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from deployments.core.hyphens import Hyphens, broken_word
from deployments.document.captions import table_captions
from deployments.document.tables import FirstPart
from deployments.markup.direction import is_unspaced
from deployments.markup.markdown import to_markdown
from deployments.results import Block, Page

PARAGRAPH_GAP = "\n\n"

_REST_OF_WORD = re.compile(r"[^\s*`$<\[]*")  # Up to a space, or to any markup.


class Part(NamedTuple):
    page: Page
    block: Block
    markdown: str  # A word that the page cuts is whole in the earlier part.


Passage = list[Part]


def passages(pages: Sequence[Page]) -> Iterator[tuple[Page, list[Passage]]]:
    """Each page, with those that begin on it. A passage's Markdown is that of its parts, end to end."""
    hyphens = cache(lambda: Hyphens("\n".join(block.text for page in pages for block in page.body)))
    by_last_block: dict[str, Passage] = {}
    begun: list[list[Passage]] = [[] for _ in pages]
    for page, own in zip(pages, begun, strict=True):
        for block in page.body:
            if not (passage := by_last_block.pop(block.continues or "", [])):
                own.append(passage)
            passage.append(Part(page, block, block.markdown))
            by_last_block[block.id] = passage
    for page, own in zip(pages, begun, strict=True):
        yield page, [_joined(passage, hyphens) if len(passage) > 1 else passage for passage in own]


def captioned_passages(pages: Sequence[Page]) -> Iterator[Passage]:
    """All of them in order, but with each table's caption as the beginning of the table's own passage."""
    found, captions = [passage for _, begun in passages(pages) for passage in begun], table_captions(pages)
    loose = {passage[0].block.id: passage[0] for passage in found if len(passage) == 1}
    openings: dict[str, Passage] = {}
    for passage in (passage for passage in found if passage[0].block.label == "Table" and passage[0].markdown):
        caption = next(filter(None, (captions.get(part.block.id) for part in passage)), [])
        openings[passage[0].block.id] = [loose[block.id] for block in caption if block.id in loose and block.markdown]
    moved = {part.block.id for opening in openings.values() for part in opening}
    for passage in (passage for passage in found if passage[0].block.id not in moved):
        opening = openings.get(passage[0].block.id, [])
        yield [part._replace(markdown=part.markdown + PARAGRAPH_GAP) for part in opening] + passage


def _joined(passage: Passage, hyphens: Callable[[], Hyphens]) -> Passage:
    blocks = [part.block for part in passage]
    texts = _table(blocks) if blocks[0].label == "Table" else _text(blocks, hyphens)
    return [part._replace(markdown=text) for part, text in zip(passage, texts, strict=True)]


def _text(blocks: list[Block], hyphens: Callable[[], Hyphens]) -> list[str]:
    texts = [blocks[0].markdown]
    for block in blocks[1:]:
        end, text = texts.pop(), block.markdown.removeprefix(f"{'#' * block.level} " if block.level else "")
        if block.label == "ListGroup":
            end += "\n"
        elif parts := broken_word(end, text):
            rest = _REST_OF_WORD.findall(text)[0]
            end, text = hyphens().mended(end, *parts) + rest, text.removeprefix(rest)
        elif not (end and text and is_unspaced(end[-1]) and is_unspaced(text[0])):
            end += " "
        texts += [end, text]
    return texts


def _table(blocks: list[Block]) -> list[str]:
    """One table, with its header once. A row is a line, in both of Markdown's kinds of table."""
    table = FirstPart(blocks[0])
    later = [table.new_rows(block) for block in blocks[1:]]
    for cell in (cell for rows in later for row in rows for cell in row.tags()):
        cell.name = "td"
    table.tree.tags()[0].tags()[-1].children += [row for rows in later for row in rows]
    lines = to_markdown(table.tree).split("\n")
    first = len(lines) - sum(map(len, later)) - (lines[-1] == "</table>")
    starts = [0, *accumulate(map(len, later[:-1]), initial=first), len(lines)]
    ended = [f"{line}\n" for line in lines[:-1]] + lines[-1:]
    return ["".join(ended[start:end]) for start, end in pairwise(starts)]
