"""The words of a paragraph, heading or cell in Markdown."""

import re
import string
from collections.abc import Sequence

from deployments.markup.text import single_spaced, verbatim
from deployments.markup.tree import INLINE, Tag

_SYNTAX = re.compile(
    r"""(?=[\\`*$~<_&(:\#]) (?:       # passing quickly over all else,
      [\\`*$~]
    | <(?!\ )                         # a tag or an autolink
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore, unless it is inside a word
    | &(?=\#?\w+;)                    # an entity
    | (?<=\])[(:]                     # what makes [brackets] a link
    | (?<![^\ ])\#(?=\#*\ *$)         # what would close a heading
    )""",
    re.VERBOSE,
)
_LINE_START = re.compile(r"\s*(?:[0-9]{1,9}(?=[.)](?:\s|$))|(?=[>|]|:-|\[[ xX]\]|(?:#+|\+|-+|=+)(?:[\s|:]|$)))")
_DELIMITERS = {"b": "**", "strong": "**", "i": "*", "em": "*"}


def escape(text: str, starts_line: bool = True) -> str:
    text = _SYNTAX.sub(r"\\\g<0>", text)
    start = _LINE_START.match(text) if starts_line else None
    return f"{start[0]}\\{text[start.end() :]}" if start else text


def latex(math: Tag) -> str:
    """The formula on one line, spaced so that a renderer without maths finds no tag or link in it."""
    formula = re.sub(r"<(?=\S)|\](?=[(:])|\\$", r"\g<0> ", " ".join(verbatim(math).split()))
    return re.sub(r"\\.|\$", lambda found: r"\$" if found[0] == "$" else found[0], formula)


def words(nodes: Sequence[Tag | str], line_break: str, nested: bool = False, starts_line: bool = False) -> str:
    """Any blocks among the nodes are run together. `nested` is true within emphasis.

    `starts_line` is true where a block could begin, which is not so in a cell or a heading, or after inline markup.
    """
    parts: list[str] = []
    for before, node, after in zip([" ", *nodes], nodes, [*nodes[1:], " "], strict=False):
        if isinstance(node, str):
            parts.append(escape(single_spaced(node), starts_line))
        elif node.name not in INLINE:
            parts.append(f" {words(node.children, line_break, nested, starts_line)} ")
        elif node.name in ("br", "input"):
            parts.append(line_break if node.name == "br" else verbatim(node))
        elif node.name == "math":
            gap = " " if isinstance(after, Tag) and after.name == "math" else ""
            parts.append(f"${formula}${gap}" if (formula := latex(node)) else " ")
        elif node.name == "a":
            if parts and parts[-1].endswith("!"):  # That would make the link an image, which a viewer fetches.
                parts[-1] = parts[-1][:-1] + "&#33;"
            parts.append(_link(node, line_break))
        elif node.name == "code":
            parts.append(_code(node, crowded="*" in (_edge(before, -1), _edge(after, 0))))
        else:
            paragraphs = re.split(r"(\n *\n)", words(node.children, line_break, nested=True))
            edges = _edge(before, -1), _edge(after, 0)
            parts.append("".join(_emphasis(node.name, text, *edges, nested) for text in paragraphs))
        _, newline, last_line = parts[-1].rpartition("\n")
        starts_line = (starts_line or bool(newline)) and not last_line.strip()
    return "".join(parts)


def _link(link: Tag, line_break: str) -> str:
    text = re.sub(r"\\.|[\[\]]", _escape_bracket, words(link.children, line_break, nested=True))
    target = re.sub(r"&(?=#?\w+;)", "&amp;", link.attributes["href"])  # What looks like an entity would be decoded.
    return f"[{text}]({target})"


def _escape_bracket(found: re.Match[str]) -> str:
    return f"\\{found[0]}" if found[0] in "[]" else found[0]


def _edge(neighbour: Tag | str, index: int) -> str:
    """The character that Markdown will have on one side of an element; `*` stands for any markup."""
    if isinstance(neighbour, Tag):
        return "*" if neighbour.name in INLINE - {"br"} else " "
    return (neighbour or " ")[index]


def _trim(text: str) -> tuple[str, str, str]:
    """The space before, the words, and the space after."""
    return text.partition(text.strip())


def _emphasis(name: str, text: str, before: str, after: str, nested: bool) -> str:
    if not text.strip():
        return text
    lead, text, trail = _trim(text)
    # Markdown shows its delimiters as text in places such as `**Total:**5` and `**a****b**`.
    fits = all(
        outside.isspace() or (outside != "*" and (inside.isalnum() or outside in string.punctuation))
        for outside, inside in ((lead or before, text[0]), (trail or after, text[-1]))
    )
    if fits and not nested and (delimiter := _DELIMITERS.get(name)):
        return f"{lead}{delimiter}{text}{delimiter}{trail}"
    return f"{lead}<{name}>{text}</{name}>{trail}"


def _code(code: Tag, crowded: bool) -> str:
    if not (text := single_spaced(verbatim(code))).strip():
        return text
    lead, text, trail = _trim(text)
    if crowded:  # Backticks would run together with their neighbours'.
        return f"{lead}<code>{escape(text, starts_line=False)}</code>{trail}"
    ticks, room = fence(text, 1), " " * ("`" in text)
    return f"{lead}{ticks}{room}{text}{room}{ticks}{trail}"


def fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])
