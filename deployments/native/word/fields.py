"""Fields, such as links and page numbers. Each is an instruction, and then the result that Word last showed."""

import re
from dataclasses import dataclass

from deployments.native.drawingml import Element
from deployments.native.runs import Run
from deployments.native.word.pieces import PAGE_NUMBER
from deployments.native.word.styles import W, is_on, value

_LINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"', re.IGNORECASE)
_PAGE = re.compile(r"\s*PAGE\b", re.IGNORECASE)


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

    def mark(self, character: Element) -> list[Run]:
        """Takes the mark that begins a field, that separates its instruction from its result, or that ends it."""
        match character.get(f"{W}fldCharType"):
            case "begin":
                return self.begin(character.find(f"{W}ffData"))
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

    def end(self) -> list[Run]:
        field = self._open.pop() if self._open else None
        return [PAGE_NUMBER] if field and field.is_shown and _PAGE.match(field.instruction) else []
