"""Sanitised HTML as GitHub-flavoured Markdown that, rendered, says exactly what the HTML said."""

import re
from collections.abc import Iterator
from itertools import count, groupby

from deployments.markup.cells import MAX_PADDING
from deployments.markup.direction import with_direction_mark
from deployments.markup.inline import fence, latex, words
from deployments.markup.lists import first_number
from deployments.markup.text import verbatim
from deployments.markup.tree import INLINE, Tag, joined, parse

_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_EMPHASES = INLINE - {"math"}
_BEYOND_PIPES = {"colspan", "rowspan", "table", "ul", "ol", "pre"}


def to_markdown(html: str | Tag) -> str:
    return _content(parse(html) if isinstance(html, str) else html)


def _content(tag: Tag) -> str:
    parts, previous = [], ""
    for name, text in _blocks(tag):
        if text:
            # A nested list can follow its item's text with no blank line only if it opens with one of these markers.
            tight = name == previous == "li" or (tag.name == "li" and text.startswith(("- ", "1. ")))
            parts += ["\n" if tight else "\n\n", text]
            previous = name
    return "".join(parts[1:])


def _blocks(tag: Tag) -> Iterator[tuple[str, str]]:
    """The name and the Markdown of each block directly within `tag`. Loose words make a paragraph."""
    numbers = count(first_number(tag))
    for are_blocks, group in groupby(joined(_flow(tag)), _is_block):
        nodes = list(group)
        if not are_blocks:
            text = words(nodes, "  \n", starts_line=True).strip()
            yield "p", with_direction_mark(re.sub(r"\n +(?=\S)", "\n", text))
            continue
        for block in Tag(children=nodes).tags():
            marker = f"{next(numbers)}. " if (tag.name, block.name) == ("ol", "li") else "- "
            yield block.name, _item(block, marker) if block.name == "li" else _block(block)


def _flow(tag: Tag) -> Iterator[Tag | str]:
    """The tag's children, less any emphasis that lies around blocks, which Markdown cannot have."""
    for child in tag.children:
        if isinstance(child, Tag) and child.name in _EMPHASES and any(map(_is_block, child.descendants())):
            yield from _flow(child)
        else:
            yield child


def _is_block(node: Tag | str) -> bool:
    return isinstance(node, Tag) and (node.name not in INLINE or "display" in node.attributes)


def _block(tag: Tag) -> str:
    match tag.name:
        case "table":
            return _table(tag)
        case "hr":
            return "---"
        case "math":
            return f"$${formula}$$" if (formula := latex(tag)) else ""
        case "pre":
            code = verbatim(tag).strip("\n")
            return f"{fence(code, 3)}\n{code}\n{fence(code, 3)}" if code.strip() else ""
        case "blockquote":
            quote = _content(tag)
            return quote and "\n".join(f"> {line}" if line else ">" for line in quote.split("\n"))
        case heading if heading in _HEADINGS:
            return f"{_HEADINGS[heading]} {with_direction_mark(title)}" if (title := _one_line(tag, " ")) else ""
    return _content(tag)


def _item(item: Tag, marker: str) -> str:
    """An empty numbered item is kept, or a renderer would give its number to the next."""
    text = re.sub(r"\n(?=.)", "\n" + " " * len(marker), _content(item))
    return (marker + text).rstrip() if text or marker != "- " else ""


def _one_line(tag: Tag, line_break: str) -> str:
    return " ".join(words(tag.children, line_break).split())


def _table(table: Tag) -> str:
    tags = list(table.descendants())
    if any(tag.name in _BEYOND_PIPES or tag.attributes.keys() & _BEYOND_PIPES for tag in tags):
        return html_table(table)
    cells = (row.tags() for row in tags if row.name == "tr")
    rows = [[_one_line(cell, "<br>").replace("|", r"\|") for cell in row] for row in cells if row]
    width = max(map(len, rows), default=0)
    if width * len(rows) > MAX_PADDING * sum(map(len, rows)):
        return html_table(table)
    if rows and any(tag.name == "thead" and not tag.children for tag in tags):
        rows.insert(0, [])  # The table says that it has no header, and Markdown's must have one.
    if rows:
        rows.insert(1, ["---"] * width)
    lines = [f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows]
    captions = [_content(tag) for tag in tags if tag.name == "caption"]
    return "\n\n".join(filter(None, [*captions, "\n".join(lines)]))


def html_table(table: Tag) -> str:
    # A blank line would end the HTML, and what followed would be taken for Markdown.
    html = re.sub(r"(?<!\s)\s*[\r\n]\s*", " ", _spelled_out(table).html())
    return re.sub(r" ?(<tr>|</table>)", r"\n\1", html)


def _spelled_out(tag: Tag) -> Tag:
    """With formulas and tick boxes as text."""
    if tag.name in ("math", "input"):
        return Tag(children=[f"${latex(tag)}$" if tag.name == "math" else verbatim(tag)])
    return Tag(tag.name, tag.attributes, [c if isinstance(c, str) else _spelled_out(c) for c in tag.children])
