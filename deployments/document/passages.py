"""The document as it is read: each paragraph, list and table whole, where it begins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from deployments.core.direction import is_unspaced
from deployments.document import tables
from deployments.markup.markdown import to_markdown
from deployments.markup.tree import INLINE, Tag, parse
from deployments.results import Block, Page

SEAM = "\x01"  # In a passage's Markdown, where each further part begins. No block's own text has it.

_BROKEN = re.compile(r"(?<![^\W\d])([^\W\d]+)[-‐]\s*$")
_MAX_WORD = 60  # Characters.


@dataclass(eq=False)
class Passage:
    parts: list[tuple[Page, Block]]
    compounds: set[str]  # The document's, which keep their hyphen at the end of a line.

    @property
    def first(self) -> Block:
        return self.parts[0][1]

    def markdown(self) -> str:
        """Without any picture."""
        if len(self.parts) == 1:
            return to_markdown(self.first.html) if self.first.picture else self.first.markdown
        whole, *later = (parse(block.html) for _, block in self.parts)
        if self.first.label == "Table":
            return to_markdown(_joined_table(whole, later))
        for tree in later:
            if tree.tags() and tree.tags()[0].name in ("ul", "ol"):
                _last_line(whole).children.append(SEAM)
                whole.tags()[-1].children += tree.tags()[0].children
            else:
                self._add_text(whole, tree)
        return to_markdown(whole)

    def _add_text(self, whole: Tag, tree: Tag) -> None:
        line, opening = _last_line(whole), tree
        while opening.children and isinstance(child := opening.children[0], Tag) and child.name not in INLINE:
            opening = child
        words, opening.children = opening.children, []
        end = line.children.pop().rstrip() if line.children and isinstance(line.children[-1], str) else ""  # type: ignore[union-attr]
        start = words.pop(0).lstrip() if words and isinstance(words[0], str) else ""  # type: ignore[union-attr]
        line.children += [self._seamed(end, start), *words]
        whole.children += [tag for tag in tree.tags() if tag.children]

    def _seamed(self, end: str, start: str) -> str:
        """A broken word is made whole, and belongs to the earlier part."""
        rest = re.match(r"\S*", start)[0]  # type: ignore[index]
        if rest and re.search(r"\w[-‐]$", end[-2:]):
            broken, syllables = _BROKEN.search(end[-_MAX_WORD:]), re.match(r"[^\W\d]+", rest)
            is_one_word = (
                broken
                and syllables
                and syllables[0].islower()
                and f"{broken[1]}-{syllables[0]}".lower() not in self.compounds
            )
            return f"{end[:-1] if is_one_word else end}{rest}{SEAM}{start.removeprefix(rest)}"
        is_unspaced_text = end and start and is_unspaced(end[-1]) and is_unspaced(start[0])
        return f"{end}{SEAM}{'' if is_unspaced_text else ' '}{start}"


def passages(pages: list[Page]) -> Iterator[tuple[Page, list[Passage]]]:
    """Each page, with those that begin on it."""
    by_last_block: dict[str, Passage] = {}
    begun, compounds = [], set[str]()
    for page in pages:
        begun.append(own := list[Passage]())
        for block in page.body:
            compounds.update(word.lower() for word in re.findall(r"(?<!\w)\w+-\w+", block.text))
            if not (passage := by_last_block.pop(block.continues or "", None)):
                own.append(passage := Passage([], compounds))
            passage.parts.append((page, block))
            by_last_block[block.id] = passage
    return zip(pages, begun, strict=True)


def _last_line(tag: Tag) -> Tag:
    """The innermost paragraph, item or cell at the tag's end."""
    while inner := next((child for child in reversed(tag.children) if isinstance(child, Tag) or child.strip()), None):
        if isinstance(inner, str) or inner.name in INLINE:
            break
        tag = inner
    return tag


def _joined_table(first: Tag, later: list[Tag]) -> Tag:
    header, rows = tables.header_of(first), tables.rows_of(first)
    captions = [tag for tree in (first, *later) for tag in tree.descendants() if tag.name == "caption"]
    for tree in later:
        _last_line(rows[-1]).children.append(SEAM)
        for row in tables.rows_of(tree)[tables.repeated_rows(header, tree) :]:
            for cell in row.tags():
                cell.name = "td"
            rows.append(row)
    no_header = [Tag("thead")] if tables.is_headless(first) else []
    return Tag(children=[Tag("table", children=[*captions, *no_header, Tag("tbody", children=[*rows])])])
