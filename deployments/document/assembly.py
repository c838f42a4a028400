"""Every answer that is not streamed starts from `assemble`. Its stages label and order what was read."""

from collections.abc import Iterable
from typing import NamedTuple

from deployments.core.geometry import area, intersection
from deployments.document.attachments import by_attachment
from deployments.document.furniture import code_line_numbers, with_furniture
from deployments.document.headings import find_headings
from deployments.document.joins import with_joins
from deployments.document.outline import with_levels
from deployments.document.page_numbers import PageNumbers
from deployments.document.revision import revised
from deployments.document.styles import Styles
from deployments.options import Options, Presentation
from deployments.results import Block, Document, Heading, Notice, Page


class _Structured(NamedTuple):
    pages: list[Page]
    title: str | None
    outline: list[Heading]


def assemble(
    pages: Iterable[Page], options: Options, *, model: str, page_count: int, sha256: str | None = None
) -> Document:
    """`pages` are the chosen ones, in order. `page_count` and `sha256` are the whole file's."""
    parts = [_structured(own) for own in by_attachment(_named(page, options) for page in pages)]
    return Document(
        model=model,
        page_count=page_count,
        sha256=sha256,
        title=parts[0].title if parts else None,
        outline=tuple(heading for part in parts for heading in part.outline),
        pages=tuple(page for part in parts for page in part.pages),
        presentation=Presentation(**options.model_dump(include=set(Presentation.model_fields))),
    )


def _structured(pages: list[Page]) -> _Structured:
    """An attachment counts its pages from 1, as it would by itself, for its title and its pages' printed numbers."""
    skipped = pages[0].number - 1 if pages[0].attachment else 0
    pages, styles = _renumbered(pages, -skipped), Styles(pages)
    pages, title, outline = with_levels(*find_headings(with_furniture(pages, styles), styles))
    return _Structured(
        _renumbered(with_joins(pages), skipped),
        None if pages[0].attachment else title,
        [heading.replace(page=heading.page + skipped) for heading in outline],
    )


def _renumbered(pages: list[Page], step: int) -> list[Page]:
    return [page.replace(number=page.number + step) for page in pages] if step else pages


def by_itself(page: Page, options: Options) -> Page:
    """A page as a stream gives it."""
    page = _named(page, options)
    [page] = revised([page], code_line_numbers(page))
    numbers = PageNumbers([page], lambda block, _: False)
    return revised([page], [block.replace(layer="furniture") for block in page.blocks if numbers.is_one(block)])[0]


def _named(page: Page, options: Options) -> Page:
    """With its blocks' ids. A job stores lines that nobody has asked for, in case a searchable PDF is wanted later."""
    blocks = [block.replace(layer="body") for block in page.with_ids().blocks]
    notices = [notice.replace(block_id=notice.block_id or _block_of(notice, blocks)) for notice in page.notices]
    return page.replace(blocks=blocks, notices=notices, lines=page.lines if options.wants_lines else None)


def _block_of(notice: Notice, blocks: list[Block]) -> str | None:
    """The smallest that has its words and touches its box, or else has most of its box. None if two have one claim."""
    if not (box := notice.bbox) or (notice.text and notice.code in ("left_out", "missing_text")):
        return None
    least = 0 if notice.text else area(box) / 2
    around = (block for block in blocks if block.bbox == box or area(intersection(block.bbox, box)) > least)
    claims = [
        ((block.bbox != box, area(block.bbox)), block.id) for block in around if (notice.text or "") in block.text
    ]
    best = min((claim for claim, _ in claims), default=None)
    ids = [id for claim, id in claims if claim == best]
    return ids[0] if len(ids) == 1 else None
