import re

from deployments.markup.cells import filled_out, rows_in
from deployments.markup.lists import first_number
from deployments.markup.tree import INLINE, Tag, parse

_SPACES = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_SHIFTED = {
    "sup": (str.maketrans("0123456789+-−=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾"), "^"),
    "sub": (str.maketrans("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎"), "_"),
}
_ORDINAL = re.compile("st|nd|rd|th|er|re|[eè]me|e|TM")  # These read rightly on the line.


def to_text(html: str | Tag) -> str:
    """Sanitised HTML as plain text: a line for each paragraph, item or row, and tabs between cells."""
    return "\n".join(_lines(parse(html) if isinstance(html, str) else html))


def verbatim(node: Tag | str) -> str:
    """The text with its spaces and line breaks as they are."""
    if isinstance(node, str):
        return node
    if node.name == "input":
        return "☑" if "checked" in node.attributes else "☐"
    text = "".join(map(verbatim, node.children))
    return text if node.name in INLINE - {"br"} else text.removesuffix("\n") + "\n"


def single_spaced(text: str) -> str:
    return _SPACES.sub(" ", text)


def _lines(tag: Tag) -> list[str]:
    if tag.name == "table":
        rows = rows_in(tag)
        tag = _with_rows(tag, dict(zip(rows, filled_out(rows), strict=True)))
    if tag.name == "pre":
        return [verbatim(tag).strip("\n")]
    if tag.name == "tr":
        return ["\t".join(" ".join(_lines(cell)) for cell in tag.tags())]
    if tag.name == "ol":
        return _numbered_lines(tag)
    lines, run = [], ""
    for child in tag.children:
        if isinstance(child, Tag) and child.name not in INLINE:
            lines += _run_lines(run) + _lines(child)
            run = ""
        else:
            run += _inline(child)
    return lines + _run_lines(run)


def _with_rows(part: Tag, rows: dict[Tag, Tag]) -> Tag:
    """A table, or its head, body or foot, with other rows in place of its own."""
    if part.name not in ("table", "thead", "tbody", "tfoot"):
        return rows.get(part, part)
    return Tag(part.name, children=[c if isinstance(c, str) else _with_rows(c, rows) for c in part.children])


def _numbered_lines(listing: Tag) -> list[str]:
    lines, number = [], first_number(listing)
    for child in listing.children:
        text = "\n".join(_lines(child)) if isinstance(child, Tag) else _inline(child).strip()
        if isinstance(child, Tag) and child.name == "li":
            text, number = f"{number}. {text}", number + 1
        if text:
            lines.append(text)
    return lines


def _inline(node: Tag | str) -> str:
    if isinstance(node, str):
        return single_spaced(node)
    if node.name in ("br", "input"):
        return verbatim(node)
    if node.name not in INLINE:
        return "\n".join(["", *_lines(node), ""])
    text = "".join(map(_inline, node.children))
    if node.name in ("del", "s") and text.strip():
        return text.replace(text.strip(), f"~~{text.strip()}~~")
    return _shifted(text, node.name) if node.name in _SHIFTED else text


def _shifted(text: str, name: str) -> str:
    """Raised or lowered text, written so that it cannot be taken for more digits of the number before it."""
    digits, sign = _SHIFTED[name]
    if any(map(str.isalpha, text)):
        return text if name == "sup" and _ORDINAL.fullmatch(text.strip()) else sign + text
    return text.translate(digits) if any(map(str.isdigit, text)) else text


def _run_lines(run: str) -> list[str]:
    return [single_spaced(line.strip()) for line in run.split("\n") if line.strip()]
