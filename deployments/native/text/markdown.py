"""Markdown as HTML, with none of the writer's words taken for markup."""

import re
from html import escape
from itertools import count, takewhile

from lxml.html.defs import tags as HTML_TAGS
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

_FRONT_MATTER = re.compile(r"\A---\n([\w-]+:.*?\n)---\n", re.DOTALL)
_TAG_NAME = re.compile(r"</?([\w:-]+)")
_TAGS_FOR_TEXT = {
    *("a", "abbr", "b", "big", "br", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd", "mark", "q", "rp"),
    *("rt", "ruby", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "tt", "u", "var", "wbr"),
    *("blockquote", "center", "details", "div", "figcaption", "figure", "hr", "p", "picture", "pre", "summary"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "dd", "dl", "dt", "li", "ol", "ul"),
    *("caption", "table", "tbody", "td", "tfoot", "th", "thead", "tr"),
}
_EQUATION = re.compile(r"(?<![\w$])(?:\$\$([^$`]+)\$\$|\$(?!\s)([^$`\n]+)(?<![\s\\])\$)(?![\w{(])")  # Unlike prices.


def as_html(text: str) -> str:
    parser = MarkdownIt("js-default", {"html": True})
    parser.block.ruler.at("reference", _link_target)
    parser.inline.ruler.before("escape", "equation", _equation)
    parser.core.ruler.before("inline", "extra_cells", _keep_extra_cells)
    for rule in ("html_inline", "html_block"):
        parser.add_render_rule(rule, lambda _, tokens, index, *__: _html_or_text(tokens[index].content))
    return str(parser.render(_FRONT_MATTER.sub(r"````\n\1````\n", text)))


def _link_target(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A footnote, `[^1]: Smith`, has the same form, and would not be shown."""
    is_footnote = state.src.startswith("[^", state.bMarks[start] + state.tShift[start])
    return not is_footnote and reference(state, start, end, silent)


def _keep_extra_cells(state: StateCore) -> None:
    """A row's cells past its header's would be dropped. They join the last one."""
    lines = state.src.split("\n")
    for start, row in enumerate(state.tokens):
        if row.type == "tr_open" and row.map and state.tokens[start + 1].type == "td_open":
            tokens = (state.tokens[index] for index in count(start))
            cells = [
                token for token in takewhile(lambda token: token.type != "tr_close", tokens) if token.type == "inline"
            ]
            typed = escapedSplit(lines[row.map[0]].lstrip("> \t").removeprefix("|"))
            if "".join(typed[len(cells) :]).strip():
                cells[-1].content = "|".join(typed[len(cells) - 1 :]).strip("| ")


def _equation(state: StateInline, silent: bool) -> bool:
    """Or its stars and backslashes would be taken for Markdown's."""
    if not (match := _EQUATION.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        latex = (match[1] or match[2]).strip()
        state.push("html_inline", "", 0).content = f'<math alttext="{escape(latex)}"></math>'
    state.pos = match.end()
    return True


def _html_or_text(markup: str) -> str:
    """`List<T>`, `cp <source>` and `the <title> tag` are the writer's words. The last would hide all that follows."""
    if not (tag := _TAG_NAME.match(markup.lstrip())) or (name := tag[1].lower()) in _TAGS_FOR_TEXT:
        return markup
    is_whole_element = (name in HTML_TAGS or name == "math") and f"</{name}" in markup.lstrip().lower()[1:]
    return markup if is_whole_element else escape(markup)
