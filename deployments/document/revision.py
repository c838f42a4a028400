"""A stage changes no page. It names the blocks that it would have otherwise, and gets new pages."""

import re
from collections.abc import Iterable

from deployments.markup.tree import Tag, parse
from deployments.results import Block, Label, Page


def revised(pages: list[Page], blocks: Iterable[Block]) -> list[Page]:
    """With these in place of the blocks that have the same `id`."""
    by_id = {block.id: block for block in blocks}
    return [page.replace(blocks=[by_id.get(block.id, block) for block in page.blocks]) for page in pages]


def relabelled(block: Block, label: Label) -> Block:
    """As something that is no heading."""
    return (retagged(block, "p") if block.label == "SectionHeader" else block).replace(label=label)


def retagged(block: Block, name: str) -> Block:
    """With its text as one paragraph or heading."""
    tree = parse(block.html)
    if [tag.name for tag in tree.tags()] == [name] or not block.text:
        return block
    while len(tree.children) == 1 and tree.tags() and re.fullmatch(r"h\d|p|div", tree.tags()[0].name):
        tree = tree.tags()[0]
    is_simple = not any(re.fullmatch(r"h\d|p|div|[ou]l|pre|table", tag.name) for tag in tree.descendants())
    return block.replace(html=Tag(name, children=tree.children if is_simple else [block.text]).html())
