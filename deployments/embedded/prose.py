"""Lines as paragraphs and lists."""

import html
import re
import unicodedata
from itertools import pairwise

from deployments.core.geometry import union
from deployments.core.markup.lists import starts_item
from deployments.embedded.spans import Span, group_rows, is_rtl

_LINES_PER_EARLY_END = 3  # If one line in so many ends early, the line breaks are meant, as in an address.
_SENTENCE_ENDS = ".:!?。："


def merge_rows(spans: list[Span]) -> list[Span]:
    """The spans from top to bottom, with those that stand side by side joined."""
    return [_join_row(row) for row in group_rows(spans)]


def _join_row(spans: list[Span]) -> Span:
    spans = spans[::-1] if is_rtl(spans) else spans
    return Span(" ".join(span.text for span in spans), union(span.box for span in spans), 1, [])


class Prose:
    """Joins the lines of one page."""

    def __init__(self, spans: list[Span]) -> None:
        # Hyphenated pairs that stand within a line. At a line's end, their hyphen is not the typesetter's.
        words = (word for span in spans for word in re.findall(r"\w+(?:-\w+)+", span.text.lower()))
        self._compounds = {pair for word in words for pair in pairwise(word.split("-"))}

    def unwrap(self, lines: list[Span]) -> str:
        if not lines:
            return ""
        return (
            "".join(self._joinable(line.text, following.text) for line, following in pairwise(lines)) + lines[-1].text
        )

    def _joinable(self, line: str, following: str) -> str:
        """The line with a space added, or its hyphen removed, as the following line needs."""
        broken, rest = re.search(r"(\w+)-$", line), re.match(r"\w+", following)
        if broken and rest:
            compound = (broken[1].lower(), rest[0].lower()) in self._compounds
            is_broken_word = broken[1].isalpha() and rest[0].islower() and not compound
            return line[:-1] if is_broken_word else line
        unspaced = all(is_unspaced(character) for character in (line[-1], following[0]))
        return line if unspaced else line + " "

    def paragraph(self, lines: list[Span]) -> str:
        """Running text is unwrapped. An address or a verse, whose lines end early by choice, keeps them."""
        early = [_ends_early(lines, index) for index in range(len(lines) - 1)]
        keep_all = _LINES_PER_EARLY_END * sum(early) >= len(early)
        runs = [[lines[0]]]
        for (line, following), ended in zip(pairwise(lines), early, strict=True):
            if keep_all or (ended and line.text[-1] in _SENTENCE_ENDS):
                runs.append([])
            runs[-1].append(following)
        return f"<p>{'<br>'.join(html.escape(self.unwrap(run)) for run in runs)}</p>"

    def listing(self, regions: list[list[Span]]) -> str:
        """One list from the lines of several regions, nested by their indentation."""
        items: list[list[Span]] = []
        for lines in regions:
            for index, line in enumerate(lines):
                if index == 0 or (starts_item(line.text) and _opens_alike(line, items[-1][0])):
                    items.append([])
                items[-1].append(line)
        markup, indents = "<ul>", [items[0][0].box[0]]
        for index, item in enumerate(items):
            left, step = item[0].box[0], item[0].height
            if left > indents[-1] + step:
                markup += "<ul>"
                indents.append(left)
            elif index:
                markup += "</li>"
            while len(indents) > 1 and left < indents[-1] - step:
                markup += "</ul></li>"
                indents.pop()
            markup += f"<li>{html.escape(self.unwrap(item))}"
        return markup + "</li></ul>" * len(indents)


def _opens_alike(a: Span, b: Span) -> bool:
    """Tells an item from a line that happens to start with something like `(2024).`"""
    first, other = a.text[0], b.text[0]
    return first == other or (first.isalnum() and other.isalnum())


def is_unspaced(character: str) -> bool:
    """Whether it is of a script with no spaces between its words, such as Chinese."""
    return unicodedata.east_asian_width(character) in "WF"


def _ends_early(lines: list[Span], index: int) -> bool:
    """Whether the next line's first word would have fitted on this one."""
    line, following = lines[index], lines[index + 1]
    characters = 2 if is_unspaced(following.text[0]) else len(following.text.split()[0]) + 1
    needed = following.width * characters / len(following.text)
    margin = max(neighbour.box[2] for neighbour in lines[max(index - 1, 0) : index + 2])
    return margin - line.box[2] > needed + line.height
