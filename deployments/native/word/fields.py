"""Fields, such as links and page numbers. Each is an instruction, and then the result that Word last showed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from deployments.native.content import Omission
from deployments.native.elements import Element
from deployments.native.runs import Run
from deployments.native.symbols import as_shown, character
from deployments.native.word.pieces import PAGE_NUMBER
from deployments.native.word.styles import W, is_on, value

_LINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"', re.IGNORECASE)
_PAGE = re.compile(r"\s*PAGE\b", re.IGNORECASE)
_FORMAT = re.compile(r"\\\*\s*(roman|alphabetic|arabic(?:dash)?)\b", re.IGNORECASE)
_FORMATS = {"roman": "lowerRoman", "alphabetic": "lowerLetter", "arabic": "decimal", "arabicdash": "numberInDash"}
_SYMBOL = re.compile(r'\s*SYMBOL\s+(?:0x([0-9A-F]{1,4})|(\d{1,4}))\b(?:.*?\\f\s*"?([^"\\]+))?', re.IGNORECASE)
_EQUATION = re.compile(r"\s*EQ\b", re.IGNORECASE)


@dataclass
class _Field:
    is_shown: bool  # False for one that lies in another's instruction.
    url: str | None
    instruction: str = ""
    is_in_result: bool = False
    is_page_number: bool = False


class Fields:
    """Those that are open. They nest, and may run over many paragraphs."""

    def __init__(self) -> None:
        self._open: list[_Field] = []

    @property
    def shows_text(self) -> bool:
        """A page number's result is that of only one of the pages that it stands on."""
        return not (self._open and self._open[-1].is_page_number)

    @property
    def url(self) -> str | None:
        return self._open[-1].url if self._open else None

    def mark(self, element: Element) -> Sequence[Run | Omission]:
        """Takes the mark that begins a field, that separates its instruction from its result, or that ends it."""
        match element.get(f"{W}fldCharType"):
            case "begin":
                return self.begin(element.find(f"{W}ffData"))
            case "end":
                return self.end()
        self.separate()
        return []

    def begin(self, form: Element = None) -> list[Run]:
        """A form's tick boxes and drop-down lists have no result, so their state is given here."""
        self._open.append(_Field(not self._open or self._open[-1].is_in_result, self.url))
        if form is not None and (box := form.find(f"{W}checkBox")) is not None:
            state = next(box.iterfind(f"{W}checked"), box.find(f"{W}default"))
            return [Run("☑" if is_on(state) else "☐")]
        if form is not None and (menu := form.find(f"{W}ddList")) is not None:
            chosen = int(value(menu, "result") or 0)
            return [Run(entry.get(f"{W}val", "")) for entry in menu.findall(f"{W}listEntry")[chosen : chosen + 1]]
        return []

    def instruct(self, text: str) -> None:
        if self._open:
            self._open[-1].instruction += text

    def separate(self) -> None:
        if self._open:
            field = self._open[-1]
            field.is_in_result, field.is_page_number = True, bool(_PAGE.match(field.instruction))
            if link := _LINK.match(field.instruction):
                field.url = link[1]

    def end(self) -> Sequence[Run | Omission]:
        """What a field shows that is not stored as its result."""
        if not self._open or not (field := self._open.pop()).is_shown:
            return []
        if _PAGE.match(field.instruction):
            return [Run(_page_format(field.instruction), (PAGE_NUMBER,))]
        if not field.is_in_result and (symbol := _SYMBOL.match(field.instruction)):
            code = int(symbol[1], 16) if symbol[1] else int(symbol[2])
            return [Run(as_shown(character(code), (symbol[3] or "").strip()))]
        if _EQUATION.match(field.instruction):
            return [Omission("An equation or a phonetic guide of the old kind (an EQ field) was not read.")]
        return []


def _page_format(instruction: str) -> str:
    if not (switch := _FORMAT.search(instruction)):
        return "section"
    format = _FORMATS[switch[1].lower()]
    return format.replace("lower", "upper") if switch[1][0].isupper() else format
