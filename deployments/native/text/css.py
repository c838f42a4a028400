"""The little of CSS that changes what a text says: what is hidden, struck out, raised or lowered."""

import re
from collections import Counter
from collections.abc import Iterator

from lxml.etree import _Element as Element

HIDDEN = "hidden"
# For each mark, which is HIDDEN or a tag's name, the declarations that give it.
_MARKS = {
    HIDDEN: re.compile(r"display:none|visibility:hidden"),
    "del": re.compile(r"text-decoration(?:-line)?:[^;]{0,40}line-through"),
    "sup": re.compile(r"vertical-align:super|text-position:(?:super|[1-9])"),
    "sub": re.compile(r"vertical-align:sub|text-position:(?:sub|-[1-9])"),
}
_CLASS_SELECTOR = re.compile(r"(?:span|p|div)?\.([\w-]+)")

Rule = tuple[str, list[str]]  # Its selectors and its marks.


class Styles:
    """Knows an element's own `style`, and classes that just one rule names. The cascade might overrule any other."""

    def __init__(self, rules: list[Rule]) -> None:
        mentions = Counter(name for selectors, _ in rules for name in re.findall(r"\.([\w-]+)", selectors))
        self._classes = {
            match[1]: marks
            for selectors, marks in rules
            for selector in selectors.split(",")
            if (match := _CLASS_SELECTOR.fullmatch(selector.strip())) and mentions[match[1]] == 1
        }

    def marks(self, element: Element) -> list[str]:
        style = element.get("style", "")
        marks = [mark for name in element.get("class", "").split() for mark in self._classes.get(name, [])]
        marks = [mark for mark in marks if mark != HIDDEN or "display" not in style]
        return marks + _marks(style) + [HIDDEN] * ("hidden" in element.attrib)


def _marks(declarations: str) -> list[str]:
    tight = "".join(declarations.lower().split())
    return [mark for mark, pattern in _MARKS.items() if pattern.search(tight)] if tight else []


def rules_of(sheet: str) -> Iterator[Rule]:
    """One within `@media` or the like holds only at times, and so has none."""
    within: list[str] = []
    pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|$)|<!--", "", sheet))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            within.append(text.rpartition(";")[2])
        elif within:
            yield within.pop(), [] if within else _marks(text)
