"""The Markdown that a model writes for one block, as HTML."""

import html
import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from deployments.markup.sanitize import element

_HOLE = "\ufdd0"  # A noncharacter, so no page has it.
_LAZY_LINES = 16  # How far into a quotation a line may lack its `>`. The model writes a paragraph on one line.
_COLUMNS_PER_CHARACTER = 8  # A line that is shorter still is no row of its table.


def to_html(markdown: str, maths: re.Pattern[str]) -> str:
    """A formula is a named group of `maths`: `display`, or any other. A match with none is left as it is."""
    formulas: list[str] = []

    def lift(found: re.Match[str]) -> str:
        """Or Markdown would take its `_`, `*` and backslashes for its own."""
        if not (kind := found.lastgroup):
            return found[0]
        opening = '<math display="block">' if kind == "display" else "<math>"
        formulas.append(f"{opening}{html.escape(found[kind].strip())}</math>")
        return _HOLE

    lifted = maths.sub(lift, markdown.replace(_HOLE, ""))
    tokens, remaining = _MARKDOWN.parse(lifted), iter(formulas)
    too_deep = any(token.level >= _MARKDOWN.options.maxNesting - 1 for token in tokens)  # It drops what lies deeper.
    markup = element("p", lifted) if too_deep else _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return re.sub(_HOLE, lambda _: next(remaining, ""), markup)


def _ends_runaway(state: StateBlock, line: int, _end: int, is_asking: bool) -> bool:
    """Whether the table or quotation that began at `state.line` ends before `line`.

    Otherwise markdown-it pads every short row to the table's width, and reads to the answer's end for every quotation.
    """
    if not is_asking:
        return False
    if state.parentType == "table":
        columns = _length(state, state.line + 1) // len("| --- ")
        return columns > _COLUMNS_PER_CHARACTER * _length(state, line)
    return line - state.line > _LAZY_LINES


def _length(state: StateBlock, line: int) -> int:
    return state.eMarks[line] - state.bMarks[line]


_MARKDOWN = MarkdownIt("commonmark").enable("table").disable(["link", "image", "autolink", "reference", "code"])
# Tables consult the rules that can end a quotation too.
_MARKDOWN.block.ruler.before("paragraph", "runaway", _ends_runaway, {"alt": ["blockquote"]})
