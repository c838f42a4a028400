"""The header and the footer that a sheet is printed with."""

import re

from deployments.native.content import Item
from deployments.native.elements import TRUE
from deployments.native.excel.sheet import Sheet
from deployments.native.excel.values import Font
from deployments.native.runs import Run, runs_html
from deployments.results import Label

# For a font, a colour, a size, the page's number, and all else.
_CODE = re.compile(r'(&(?:"[^"]*"|K[0-9A-Fa-f]{6}|K\d\d[+-]\d{3}|\d+|P[+-]\d{1,9}|.))', re.DOTALL)
_TAGS = {"&S": "del", "&X": "sup", "&Y": "sub"}


def margin(sheet: Sheet, name: str, label: Label, page: int, page_count: int) -> list[Item]:
    """`name` is Header or Footer."""
    if (stored := sheet.header_footer) is None:
        return []
    kind = "even" if page % 2 == 0 and stored.get("differentOddEven") in TRUE else "odd"
    kind = "first" if page == 1 and stored.get("differentFirst") in TRUE else kind
    # Excel's pages are shorter than ours, so a sheet that is one page here may well be printed with both.
    kinds = [kind, "odd"] if kind == "first" and page_count == 1 else [kind]
    fields = {"&&": "&", "&A": sheet.name, "&N": str(page_count)}
    texts = (_html(stored.findtext(f"{{*}}{each}{name}", ""), fields, page) for each in kinds)
    return [Item(label, f"<p>{html}</p>") for html in dict.fromkeys(texts) if html]


def _html(stored: str, fields: dict[str, str], page: int) -> str:
    sides: dict[str, list[Run]] = {"&L": [], "&C": [], "&R": []}
    side, font = sides["&C"], Font()
    for part in _CODE.split(stored):
        if part in sides:
            side, font = sides[part], Font()
        elif part in _TAGS:  # Each turns its style on or off.
            font = font._replace(tags=tuple(sorted({*font.tags} ^ {_TAGS[part]})))
        elif part.startswith('&"'):
            font = font._replace(name=part[2:].rstrip('"').partition(",")[0])
        elif part.startswith("&P"):
            side.append(font.run(str(page + int(part[2:] or 0))))
        elif part in fields or not part.startswith("&"):
            side.append(font.run(fields.get(part, part)))
    return " ".join(filter(None, map(runs_html, sides.values())))
