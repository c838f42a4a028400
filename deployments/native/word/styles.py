"""Styles, from which a paragraph or a run inherits whatever it does not state itself."""

from collections.abc import Iterable

from deployments.native.elements import TRUE, Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_MAX_ANCESTORS = 16  # Ends a style that is based on itself.
_BODY_TEXT = 9  # The outline level of what is no heading.
_HEADINGS = {"title": 1} | {f"heading {level}": level for level in range(1, 10)}


def value(parent: Element, child: str, attribute: str = "val") -> str | None:
    found = None if parent is None else parent.find(W + child)
    return None if found is None else found.get(W + attribute)


def is_on(switch: Element) -> bool:
    return switch is not None and switch.get(f"{W}val", "1") in TRUE


def nearest(properties: Iterable[Element], path: str) -> Element:
    return next((found for each in properties if (found := each.find(path)) is not None), None)


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in root.iterfind(f"{W}style")}
        defaults = (id for id, style in self._styles.items() if style.get(f"{W}default") in TRUE)
        self.default_paragraph = next((id for id in defaults if self._styles[id].get(f"{W}type") == "paragraph"), None)
        self.language = value(root.find(f"{W}docDefaults/{W}rPrDefault/{W}rPr"), "lang") or "en"

    def lineage(self, id: str | None) -> list[Element]:
        """The style, then those that it is based on."""
        styles: list[Element] = []
        while id and id in self._styles and len(styles) < _MAX_ANCESTORS:
            styles.append(self._styles[id])
            id = value(styles[-1], "basedOn")
        return styles

    def name(self, id: str | None) -> str:
        """Word stores the names of its own styles in English, whatever the language of their ids."""
        return (value(self._styles.get(id), "name") or "").lower()

    def properties(self, paragraph: Element) -> list[Element]:
        """Its own, then those of its styles."""
        if (own := paragraph.find(f"{W}pPr")) is None:
            return []
        inherited = (style.find(f"{W}pPr") for style in self.lineage(value(own, "pStyle")))
        return [own, *(each for each in inherited if each is not None)]

    def heading_level(self, paragraph: Element) -> int | None:
        own = paragraph.find(f"{W}pPr")
        for holder in [paragraph, *self.lineage(value(own, "pStyle"))]:
            if outline := value(holder.find(f"{W}pPr"), "outlineLvl"):
                return int(outline) + 1 if 0 <= int(outline) < _BODY_TEXT else None
            if level := _HEADINGS.get((value(holder, "name") or "").lower()):
                return level
        return None
