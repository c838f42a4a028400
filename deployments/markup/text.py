import re

from bs4 import Tag
from bs4.element import PageElement

from deployments.markup.lists import first_number
from deployments.markup.sanitize import INLINE, parse


def to_text(html: str | Tag) -> str:
    """Sanitised HTML as plain text: a line for each paragraph, item or row, and tabs between cells."""
    return "\n".join(_lines(parse(html) if isinstance(html, str) else html))


def tick(box: Tag) -> str:
    return "☑" if box.has_attr("checked") else "☐"


def _lines(tag: Tag) -> list[str]:
    if tag.name == "pre":
        return [tag.get_text().strip("\n")]
    if tag.name == "tr":
        return ["\t".join(" ".join(_lines(cell)) for cell in tag.find_all(["td", "th"], recursive=False))]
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


def _numbered_lines(listing: Tag) -> list[str]:
    lines, number = [], first_number(listing)
    for child in listing.children:
        text = "\n".join(_lines(child)) if isinstance(child, Tag) else _inline(child).strip()
        if isinstance(child, Tag) and child.name == "li":
            text, number = f"{number}. {text}", number + 1
        if text:
            lines.append(text)
    return lines


def _inline(node: PageElement) -> str:
    if not isinstance(node, Tag):
        return re.sub(r"[ \t\r\n]+", " ", str(node))
    if node.name == "br":
        return "\n"
    if node.name == "input":
        return tick(node)
    return "".join(map(_inline, node.children)) if node.name in INLINE else "\n".join(["", *_lines(node), ""])


def _run_lines(run: str) -> list[str]:
    return [re.sub(" +", " ", line.strip()) for line in run.split("\n") if line.strip()]
