import html
import re
from functools import partial

import nh3

from deployments.markup.lists import tidy_list
from deployments.markup.nesting import shallow
from deployments.markup.tree import INLINE, Tag, joined, parse

_KEPT = INLINE - {"a"} | {
    *("p", "div", "blockquote", "pre", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
# Models write these too. Only their text is kept: a link or an image source was never on the paper.
_UNWRAPPED = {"a", "img", "span", "small", "big", "chem", "font", "center", "label", "colgroup", "col"}
_AROUND_WORDS = INLINE - {"br", "input"}

_SPACE = r"[ \t\n\r\f]"  # HTML takes any other space for part of a name.
_ATTRIBUTE = rf"""{_SPACE}+(?:[\w-]+{_SPACE}*={_SPACE}*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)|checked|disabled)"""
_MAX_ATTRIBUTES = 32  # More than any real tag has. The parser compares each with all those before it.
_NAME = "|".join(_KEPT | _UNWRAPPED)
_TAG = re.compile(
    rf"<(?P<closes>/?)(?P<name>{_NAME})(?:{_ATTRIBUTE}){{0,{_MAX_ATTRIBUTES}}}{_SPACE}*/?>", re.IGNORECASE | re.ASCII
)
_NOT_A_TAG = re.compile(f"<(?!{_TAG.pattern.removeprefix('<')})", _TAG.flags)
_TAG_OR_TEXT = re.compile(f"{_TAG.pattern}|(?P<text>[^<]+)", _TAG.flags)
_LONG_TEXT = 4096  # Characters, which nh3 writes out quickly whatever they are.
_STRETCH = re.compile(rf".{{1,{_LONG_TEXT}}}[^&\x80-\xbf]*", re.DOTALL)  # It never ends within an entity.
_MATH = re.compile(r"(<math\b[^<>]*>)((?:(?!</?math\b).)*)(?=</math>)", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # No page shows these, and a terminal obeys them.


def _checked_attribute(_tag: str, name: str, value: str) -> str | None:
    if name in ("colspan", "rowspan"):
        return value if re.fullmatch("[2-9]|[1-9][0-9]{1,2}", value) else None
    if name == "start":
        return value if re.fullmatch("[0-9]{1,4}", value) else None
    return value


_cleaner = partial(
    nh3.Cleaner,
    attributes={
        "*": set(),
        "a": {"href"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
        "ol": {"start"},
        "input": {"checked", "value"},
    },
    tag_attribute_values={
        "math": {"display": {"block"}},
        "ol": {"type": {"a", "A", "i", "I"}},
        "input": {"type": {"checkbox", "radio"}},
    },
    attribute_filter=_checked_attribute,
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel=None,
)
_CLEANER, _LINK_CLEANER = _cleaner(tags=_KEPT), _cleaner(tags=_KEPT | {"a"})


def sanitized(markup: str, links: bool = False) -> Tag:
    """Well-formed HTML that can neither run nor fetch anything.

    What only looks like a tag (`<script>`, `List<T>`, `a<b`) is taken for the page's own words and kept as text.
    """
    markup = _MATH.sub(lambda math: math[1] + math[2].replace("<", "&lt;"), markup)
    markup = shallow(_NOT_A_TAG.sub("&lt;", markup), _TAG)
    if len(markup) > _LONG_TEXT:
        markup = _TAG_OR_TEXT.sub(_in_stretches, markup)
    cleaner = _LINK_CLEANER if links else _CLEANER
    return _tidied(parse(_CONTROL.sub("", cleaner.clean(markup))))


def _in_stretches(piece: re.Match[str]) -> str:
    """At each `&` or sign such as `°`, nh3 scans to the text's end. Comments, which it drops, keep that near."""
    return "<!---->".join(_STRETCH.findall(piece[0])) if piece["text"] else piece[0]


def _tidied(tag: Tag) -> Tag:
    """With a form's fields as the text that they hold, and its lists in order.

    Empty emphasis goes: Markdown has nothing for it, and the words on both sides must be escaped as one.
    """
    if tag.name in ("ul", "ol"):
        tidy_list(tag)
    tidy: list[Tag | str] = []
    for child in tag.children:
        if isinstance(child, str):
            tidy.append(child)
        elif child.name == "input" and "type" not in child.attributes:
            tidy.append(child.attributes.get("value", ""))
        elif child.name == "a" and "href" not in child.attributes:
            for words in _tidied(child).children:
                tidy.append(words)
        elif (child := _tidied(child)).children or child.name not in _AROUND_WORDS:
            tidy.append(child)
    return Tag(tag.name, tag.attributes, joined(tidy))


def element(tag: str, text: str) -> str:
    """`text` as the content of one element."""
    return f"<{tag}>{html.escape(text, quote=False)}</{tag}>"
