"""Sanitised HTML as GitHub-flavoured Markdown that, rendered, says exactly what the HTML said."""

import re
import string
from typing import Any

from bs4 import Tag
from bs4.element import PageElement
from markdownify import MarkdownConverter, chomp

from deployments.markup.sanitize import INLINE, parse
from deployments.markup.text import tick, to_text

_SYNTAX = re.compile(
    r"""[\\`*$~]
    | <(?!\ )                         # a tag or an autolink
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore, unless it is inside a word
    | &(?=\#?\w+;)                    # an entity
    | (?<=\])[(:]                     # what makes [brackets] a link
    | (?<![^\ ])\#(?=\#*\ *$)         # what would close a heading
    """,
    re.VERBOSE,
)
_BEYOND_PIPES = {"colspan", "rowspan", "table", "ul", "ol", "pre"}
_LINE_START = re.compile(r"^(\s*(?:[0-9]{1,9}(?=[.)](?:\s|$))|(?=[>|]|:-|\[[ xX]\]|(?:#+|\+|-+|=+)(?:[\s|:]|$))))")


def to_markdown(html: str | Tag) -> str:
    """A tree that is passed in may be changed."""
    return _CONVERTER.convert_soup(parse(html) if isinstance(html, str) else html).strip()


def escape(text: str) -> str:
    return _LINE_START.sub(r"\1\\", _SYNTAX.sub(r"\\\g<0>", text))


def _latex(math: Tag) -> str:
    """The formula on one line, spaced so that a renderer without maths finds no tag or link in it."""
    latex = re.sub(r"<(?=\S)|\](?=[(:])|\\$", r"\g<0> ", " ".join(math.get_text().split()))
    return re.sub(r"\\.|\$", lambda found: r"\$" if found[0] == "$" else found[0], latex)


def _edge(sibling: PageElement | None, index: int) -> str:
    """The character that Markdown will have on one side of an element; `*` stands for any markup."""
    if isinstance(sibling, Tag):
        return "*" if sibling.name in INLINE - {"br"} else " "
    return str(sibling or " ")[index]


def _emphasis(delimiter: str) -> Any:
    def convert(_self: Any, tag: Tag, text: str, parent_tags: set[str]) -> str:
        several_blocks = re.search(r"\n *\n", text) or any(
            getattr(inner, "name", None) in ("ul", "ol", "li", "blockquote") for inner in tag.descendants
        )
        if "_noformat" in parent_tags or several_blocks or not text.strip():
            return text
        lead, trail, text = chomp(text)
        before, after = lead or _edge(tag.previous_sibling, -1), trail or _edge(tag.next_sibling, 0)
        # Markdown shows its delimiters as text in places such as `**Total:**5` and `**a****b**`.
        fits = all(
            outside.isspace() or (outside != "*" and (inside.isalnum() or outside in string.punctuation))
            for outside, inside in ((before, text[0]), (after, text[-1]))
        )
        if delimiter and fits and not parent_tags & INLINE:
            return f"{lead}{delimiter}{text}{delimiter}{trail}"
        return f"{lead}<{tag.name}>{text}</{tag.name}>{trail}"

    return convert


class _Converter(MarkdownConverter):
    convert_b = convert_strong = _emphasis("**")
    convert_i = convert_em = _emphasis("*")
    convert_del = convert_s = convert_u = convert_sub = convert_sup = _emphasis("")

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return escape(text)

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        return f"\n\n{self._table(node)}\n\n" if node.name == "table" else super().process_tag(node, parent_tags)

    def convert_br(self, tag: Tag, text: str, parent_tags: set[str]) -> str:
        return "<br>" if parent_tags & {"td", "th"} else super().convert_br(tag, text, parent_tags)

    def convert_input(self, tag: Tag, text: str, parent_tags: set[str]) -> str:
        return tick(tag)

    def convert_code(self, tag: Tag, text: str, parent_tags: set[str]) -> str:
        crowded = "*" in (_edge(tag.previous_sibling, -1), _edge(tag.next_sibling, 0))
        if "_noformat" not in parent_tags and (crowded or tag.find(True)):
            # Backticks would run together with their neighbours', or show the markup that they hold.
            return f"<code>{escape(' '.join(to_text(tag.decode_contents()).split()))}</code>"
        return super().convert_code(tag, text, parent_tags)

    def convert_math(self, tag: Tag, text: str, parent_tags: set[str]) -> str:
        latex = _latex(tag)
        if not latex or "_noformat" in parent_tags:
            return latex
        if tag.get("display") == "block" and "_inline" not in parent_tags:
            return f"\n\n$${latex}$$\n\n"
        return f"${latex}$" + (" " if getattr(tag.next_sibling, "name", None) == "math" else "")

    def convert_pre(self, tag: Tag, text: str, parent_tags: set[str]) -> str:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        code = text.strip("\n")
        return f"\n\n{fence}\n{code}\n{fence}\n\n" if code else ""

    def _table(self, table: Tag) -> str:
        if any(tag.name in _BEYOND_PIPES or tag.attrs.keys() & _BEYOND_PIPES for tag in table.find_all(True)):
            return _html_table(table)
        rows = [[self._cell(cell) for cell in row.children if isinstance(cell, Tag)] for row in table.find_all("tr")]
        rows = [row for row in rows if row]
        width = max(map(len, rows), default=0)
        if rows:
            rows.insert(1, ["---"] * width)
        lines = [f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows]
        captions = [self.process_tag(caption, set()) for caption in table.find_all("caption")]
        return "".join(captions) + "\n".join(lines)

    def _cell(self, cell: Tag) -> str:
        text = "".join(self.process_element(child, {"td", "_inline"}) for child in cell.children)
        return " ".join(text.split()).replace("|", r"\|")


_CONVERTER = _Converter(heading_style="atx", bullets="-", wrap=True, wrap_width=None)


def _html_table(table: Tag) -> str:
    for math in table.find_all("math"):
        math.replace_with(f"${_latex(math)}$")
    for box in table.find_all("input"):
        box.replace_with(tick(box))
    # A blank line would end the HTML, and what followed would be taken for Markdown.
    html = re.sub(r"\s*[\r\n]\s*", " ", table.decode())
    return re.sub(r" ?(<tr>|</table>)", r"\n\1", html)
