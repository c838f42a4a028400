"""The tree of HTML that nh3 has made well formed. A general parser would take most of the time that a page costs."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

INLINE = {"a", "b", "strong", "i", "em", "u", "del", "s", "sub", "sup", "code", "math", "input", "br"}

_VOID = {"br", "hr", "input"}
_PIECE = re.compile(r'([^<]+)|<(/?)(\w+)((?:[^>"]|"[^"]*")*)>')
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')
_MAX_DEPTH = 24  # Deeper than any real page. Markdown and text are derived by recursion, which must end.


@dataclass(slots=True, eq=False)
class Tag:
    name: str = ""  # The root has none.
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Tag | str"] = field(default_factory=list)

    def append(self, child: "Tag | str") -> None:
        if isinstance(child, str) and self.children and isinstance(last := self.children[-1], str):
            self.children[-1] = last + child
        elif child:
            self.children.append(child)

    def tags(self) -> list["Tag"]:
        return [child for child in self.children if isinstance(child, Tag)]

    def descendants(self) -> Iterator["Tag"]:
        for tag in self.tags():
            yield tag
            yield from tag.descendants()

    def html(self) -> str:
        content = "".join(c.html() if isinstance(c, Tag) else html.escape(c, quote=False) for c in self.children)
        if not self.name:
            return content
        opening = self.name + "".join(f' {name}="{html.escape(v)}"' for name, v in sorted(self.attributes.items()))
        return f"<{opening}/>" if self.name in _VOID else f"<{opening}>{content}</{self.name}>"


def joined(nodes: Iterable[Tag | str]) -> list[Tag | str]:
    """With neighbouring texts as one, and no empty text."""
    children: list[Tag | str] = []
    texts: list[str] = []
    for node in nodes:
        if isinstance(node, Tag):
            children += ["".join(texts), node] if texts else [node]
            texts = []
        elif node:
            texts.append(node)
    return [*children, "".join(texts)] if texts else children


def parse(well_formed: str) -> Tag:
    """Tags beyond `_MAX_DEPTH` are dropped, and their text is kept."""
    path, too_deep, flattened = [Tag()], 0, set()
    for text, closes, name, attributes in _PIECE.findall(well_formed):
        if text:
            path[-1].children.append(html.unescape(text))
        elif name not in _VOID and (too_deep or (not closes and len(path) > _MAX_DEPTH)):
            too_deep += -1 if closes else 1
            path[-1].children.append(" ")
            flattened.add(path[-1])
        elif not closes:
            tag = Tag(name, {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(attributes)})
            path[-1].children.append(tag)
            if name not in _VOID:
                path.append(tag)
        elif name == path[-1].name:
            path.pop()
    for tag in flattened:
        tag.children = joined(tag.children)
    return path[0]
