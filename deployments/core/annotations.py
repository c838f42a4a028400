"""Adding a PDF's links, comments and fonts to the blocks that any reader has found on its page."""

from collections.abc import Iterator

import numpy as np

from deployments.core.geometry import area, intersection
from deployments.core.page_result import make_block
from deployments.core.raster import Comment, Link, Raster
from deployments.markup.sanitize import element
from deployments.markup.tree import Tag, parse
from deployments.results import Block, Font, Page

_NO_LINKS_WITHIN = ("a", "code", "math", "pre")  # Markdown has none there.


def annotate(page: Page, raster: Raster) -> Page:
    blocks = [
        block.replace(font=_font_of(block, raster)) if block.label == "SectionHeader" and not block.font else block
        for block in page.blocks
    ]
    for link in raster.links:
        _add_link(blocks, link)
    for comment in raster.comments:
        _add_comment(blocks, comment)
    return page.replace(blocks=blocks)


def _font_of(heading: Block, raster: Raster) -> Font | None:
    """For a model's heading, from the height of the PDF's own words there."""
    if not len(boxes := raster.words_in(heading.bbox).boxes):
        return None
    return Font(size=round(float(np.median(boxes[:, 3] - boxes[:, 1])) * raster.size[1] / raster.pixels.size[1], 1))


def _add_link(blocks: list[Block], link: Link) -> None:
    """A link whose words cannot be found, as on a picture, follows its block and shows its target."""
    block = max(blocks, key=lambda block: area(intersection(block.bbox, link.box)), default=None)
    if not block or not intersection(block.bbox, link.box):
        blocks.insert(_place_after(blocks, link.box[1]), block := make_block("Text", link.box, "", None))
    tree = parse(block.html)
    if not _wrap(tree, link):
        tree.append(Tag("p", children=[Tag("a", {"href": link.url}, [link.url])]))
    blocks[blocks.index(block)] = block.replace(html=tree.html())


def _wrap(tree: Tag, link: Link) -> bool:
    """Puts the link around its words. Spaces are ignored, since a reader may place them differently."""
    characters = list(_characters(tree, may_link=True))
    text = "".join(character for character, *_ in characters)
    words, preceding = "".join(link.text.split()).rstrip("-"), "".join(link.preceding.split())
    start = text.find(preceding + words)
    start = start + len(preceding) if start >= 0 else text.find(words)
    if not words or start < 0:
        return False
    ranges: dict[tuple[Tag, int], list[int]] = {}
    for _, parent, index, offset in characters[start : start + len(words)]:
        if parent:
            ranges.setdefault((parent, index), []).append(offset)
    for (parent, index), offsets in reversed(ranges.items()):
        whole, first, end = str(parent.children[index]), offsets[0], offsets[-1] + 1
        parent.children[index : index + 1] = (
            whole[:first],
            Tag("a", {"href": link.url}, [whole[first:end]]),
            whole[end:],
        )
    return bool(ranges)


def _characters(tag: Tag, may_link: bool) -> Iterator[tuple[str, Tag | None, int, int]]:
    """Each but spaces, with its parent (if a link may go there), its text's index in that, and its own in the text."""
    for index, child in enumerate(tag.children):
        if isinstance(child, Tag):
            yield from _characters(child, may_link and child.name not in _NO_LINKS_WITHIN)
        else:
            parent = tag if may_link else None
            yield from ((letter, parent, index, offset) for offset, letter in enumerate(child) if not letter.isspace())


def _add_comment(blocks: list[Block], comment: Comment) -> None:
    html = f"<blockquote>{''.join(element('p', line) for line in comment.text.splitlines())}</blockquote>"
    middle = (comment.box[1] + comment.box[3]) // 2
    touched = [index + 1 for index, block in enumerate(blocks) if intersection(block.bbox, comment.box)]
    blocks.insert(max(touched, default=_place_after(blocks, middle)), make_block("Footnote", comment.box, html, None))


def _place_after(blocks: list[Block], y: int) -> int:
    """The index after the last block that begins above `y`."""
    return max((index + 1 for index, block in enumerate(blocks) if block.bbox[1] <= y), default=0)
