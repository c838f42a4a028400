import html
import re

import nh3
from bs4 import BeautifulSoup, Tag

from deployments.markup.lists import tidy_list

INLINE = {"b", "strong", "i", "em", "u", "del", "s", "sub", "sup", "code", "math", "input", "br"}
_KEPT = INLINE | {
    *("p", "div", "blockquote", "pre", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
# Models write these too. Only their text is kept: a link or an image source was never on the paper.
_UNWRAPPED = {"a", "img", "span", "small", "big", "chem", "font", "center", "label", "colgroup", "col"}

_ATTRIBUTE = r"""\s+(?:[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)|checked|disabled)"""
_NOT_A_TAG = re.compile(rf"<(?!/?(?:{'|'.join(_KEPT | _UNWRAPPED)})(?:{_ATTRIBUTE})*\s*/?>)", re.IGNORECASE)
_MATH = re.compile(r"(<math\b[^<>]*>)((?:(?!</?math\b).)*)(?=</math>)", re.DOTALL)
_TAG = re.compile(r"""<(/?)(\w+)(?:[^>"]|"[^"]*")*>""")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # No page shows these, and a terminal obeys them.
_DEEPEST = 24


def _checked_attribute(_tag: str, name: str, value: str) -> str | None:
    if name in ("colspan", "rowspan"):
        return value if re.fullmatch("[2-9]|[1-9][0-9]{1,2}", value) else None
    if name == "start":
        return value if re.fullmatch("[0-9]{1,4}", value) else None
    return value


_CLEANER = nh3.Cleaner(
    tags=_KEPT,
    attributes={
        "*": set(),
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
)


def sanitize(markup: str) -> str:
    return sanitized(markup).decode().strip()


def sanitized(markup: str) -> BeautifulSoup:
    """Well-formed HTML that can neither run nor fetch anything.

    What only looks like a tag (`<script>`, `List<T>`, `a<b`) is taken for the page's own words and kept as text.
    """
    markup = _MATH.sub(lambda math: math[1] + math[2].replace("<", "&lt;"), markup)
    soup = parse(_flatten(_CONTROL.sub("", _CLEANER.clean(_NOT_A_TAG.sub("&lt;", markup)))))
    untidy = [tag for tag in soup.descendants if isinstance(tag, Tag) and tag.name in ("ul", "ol", "input")]
    for tag in untidy:
        if tag.name != "input":
            tidy_list(tag)
        elif not tag.get("type"):
            tag.replace_with(str(tag.get("value", "")))
    if untidy:
        soup.smooth()
    return soup


def _flatten(well_formed: str) -> str:
    """Without the tags that lie deeper than any real page's, since Markdown and text are derived by recursion."""
    depth = 0

    def keep(tag: re.Match[str]) -> str:
        nonlocal depth
        if tag[2] in ("br", "hr", "input"):
            return tag[0]
        depth += -1 if tag[1] else 1
        return tag[0] if depth + bool(tag[1]) <= _DEEPEST else " "

    return _TAG.sub(keep, well_formed)


def parse(markup: str) -> BeautifulSoup:
    # Beautiful Soup warns of a bare string that resembles a URL or a file name, as a page's text may.
    return BeautifulSoup(markup + "\n", "html.parser")


def element(tag: str, text: str) -> str:
    """`text` as the content of one element."""
    return f"<{tag}>{html.escape(text, quote=False)}</{tag}>"
