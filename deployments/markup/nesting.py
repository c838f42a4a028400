"""An HTML parser looks through all the open elements at most tags, so tags left open cost it quadratic time."""

import re
from collections.abc import Iterator

_MAX_OPEN = 64  # Well beyond the depth that a block's tree keeps.
_FEW_TAGS = 32  # As most blocks have. These cost the parser little, however they nest.
_VOID = {"br", "hr", "input", "img", "col"}

# HTML lets some end tags be left out. For a start tag: the elements that it ends, and those that it stays within.
_CELLS, _SECTIONS = {"td", "th", "caption", "colgroup"}, {"thead", "tbody", "tfoot"}
_BETWEEN_CELLS = {"table", "colgroup", "tr", *_SECTIONS}
_TABLE_PARTS = {"tr", "col", *_CELLS, *_SECTIONS}
_CONTAINERS = {"table", "ul", "ol", "div", "blockquote"}
_IMPLIED_ENDS = {
    **dict.fromkeys(("td", "th"), (_CELLS, {"table"})),
    "tr": (_CELLS | {"tr"}, {"table"}),
    **dict.fromkeys((*_SECTIONS, "caption", "colgroup", "col"), (_CELLS | {"tr"} | _SECTIONS, {"table"})),
    "li": ({"li"}, _CONTAINERS - {"div"}),
    "p": ({"p"}, _CONTAINERS),
}


def shallow(markup: str, tags: re.Pattern[str]) -> str:
    """With its end tags written out in order, and a space for each start tag that lies too deep.

    `tags` matches a whole tag, with the groups `closes` and `name`.
    """
    return markup if markup.count("<") <= _FEW_TAGS else "".join(_pieces(markup, tags))


def _pieces(markup: str, tags: re.Pattern[str]) -> Iterator[str]:
    path: list[str] = []  # The open elements, from the outermost.
    done = 0
    for tag in tags.finditer(markup):
        text, name, done = markup[done : tag.start()], tag["name"].lower(), tag.end()
        if text.strip(" \t\n\r\f"):
            yield from _make_room(path)
        yield text
        if not tag["closes"]:
            yield from _open(path, name, tag[0])
        elif name in path:
            yield from _close(path, len(path) - 1 - path[::-1].index(name))
        elif name in ("p", "br"):  # HTML makes an element of these stray end tags, and ignores others.
            yield from _make_room(path)
            yield tag[0]
    yield markup[done:]


def _open(path: list[str], name: str, tag: str) -> Iterator[str]:
    yield from _close(path, _depth_of(name, path))
    if name not in _TABLE_PARTS:
        yield from _make_room(path)
    if name in _VOID:
        yield tag
    elif len(path) < _MAX_OPEN:
        path.append(name)
        yield tag
    else:
        yield " "


def _close(path: list[str], depth: int) -> Iterator[str]:
    while len(path) > depth:
        yield f"</{path.pop()}>"


def _make_room(path: list[str]) -> Iterator[str]:
    """A cell or a caption for what lies between cells. The parser would search anew for a place for each piece."""
    if path and path[-1] in _BETWEEN_CELLS:
        path.append("td" if path[-1] == "tr" else "caption")
        yield f"<{path[-1]}>"


def _depth_of(name: str, path: list[str]) -> int:
    """How many of the open elements stay open at a start tag."""
    depth = len(path)
    if name in _IMPLIED_ENDS:
        ended, containers = _IMPLIED_ENDS[name]
        for index in reversed(range(len(path))):
            if path[index] in containers:
                break
            if path[index] in ended:
                depth = index
    return depth
