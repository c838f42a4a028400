"""Lines as the HTML of paragraphs and lists."""

import html
import re
from itertools import groupby, pairwise

from deployments.core.hyphens import Hyphens, broken_word
from deployments.core.raster import Style
from deployments.embedded.marks import BOXES
from deployments.embedded.spans import Span, is_rtl
from deployments.markup.direction import is_unspaced
from deployments.markup.lists import BULLETS, starts_item

_LINES_PER_EARLY_END = 3  # If one line in so many ends early, the line breaks are meant, as in an address.
_SENTENCE_ENDS = ".:!?。："

_URL = re.compile(r"(?:https?://|www\.)\S*$")
_URL_PART = re.compile(r"[^\s/%=_]*[/%=_]|\S*\.[a-z]{2,4}\b")


class Prose:
    """Joins the lines of one page."""

    def __init__(self, spans: list[Span]) -> None:
        self._hyphens = Hyphens("\n".join(span.text for span in spans))

    def unwrap(self, lines: list[Span]) -> str:
        """The lines as one, in HTML."""
        text, styles = "", list[Style]()
        for line in lines:
            if text:
                kept, separator = self._join(text, line.text)
                styles = styles if kept == text else styles[:-1]
                text = kept + separator
            text += line.text
            styles += line.all_styles
        return styled(text, styles)

    def _join(self, text: str, following: str) -> tuple[str, str]:
        """The text without any typesetter's hyphen at its end, and what stands between it and the next line."""
        last_word = text.rpartition(" ")[2]
        if _URL.search(last_word) and (last_word[-1] in "/-=_%" or _URL_PART.match(following)):
            return text, "" if last_word[-1] not in "),;" and not following.startswith(("http", "www.")) else " "
        if parts := broken_word(last_word, following):
            return self._hyphens.mended(text, *parts), ""
        return text, "" if is_unspaced(text[-1]) and is_unspaced(following[0]) else " "

    def paragraph(self, lines: list[Span]) -> str:
        """Running text is unwrapped. An address or a verse, whose lines end early by choice, keeps them."""
        rtl = is_rtl(lines)
        early = [_ends_early(lines, index, rtl) for index in range(len(lines) - 1)]
        keep_all = _LINES_PER_EARLY_END * sum(early) >= len(early)
        runs = [[lines[0]]]
        for (line, following), ended in zip(pairwise(lines), early, strict=True):
            is_broken = broken_word(line.text, following.text) or _URL.search(line.text)
            if (keep_all and not is_broken) or (ended and line.text[-1] in _SENTENCE_ENDS):
                runs.append([])
            runs[-1].append(following)
        return f"<p>{'<br>'.join(map(self.unwrap, runs))}</p>"

    def listing(self, regions: list[list[Span]]) -> str:
        """One list from the lines of several regions, nested by their indentation."""
        items: list[list[Span]] = []
        for lines in regions:
            for index, line in enumerate(lines):
                if index == 0 or line.text[0] in BOXES or (starts_item(line.text) and _opens_alike(line, items[-1][0])):
                    items.append([])
                items[-1].append(line)
        rtl = is_rtl([item[0] for item in items])
        markup, indents = "<ul>", [_start(items[0][0], rtl)]
        for index, item in enumerate(items):
            start, step = _start(item[0], rtl), item[0].height
            if start > indents[-1] + step:
                markup += "<ul>"
                indents.append(start)
            elif index:
                markup += "</li>"
            while len(indents) > 1 and start < indents[-1] - step:
                markup += "</ul></li>"
                indents.pop()
            markup += f"<li>{self.unwrap(item)}"
        return markup + "</li></ul>" * len(indents)


def styled(text: str, styles: list[Style]) -> str:
    """As HTML. `styles` are of the characters but spaces, and a space takes the style that both its neighbours have."""
    if not any(styles):
        return html.escape(text)
    each, index = list[Style](), 0
    for character in text:
        is_between_alike = 0 < index < len(styles) and styles[index - 1] == styles[index]
        each.append(styles[index] if character != " " or is_between_alike else "")
        index += character != " "
    markup = ""
    for style, run in groupby(zip(text, each, strict=True), lambda pair: pair[1]):
        words = html.escape("".join(character for character, _ in run))
        markup += f"<{style}>{words}</{style}>" if style else words
    return markup


def _opens_alike(a: Span, b: Span) -> bool:
    """Tells an item from a line that happens to start with something like `(2024).`"""
    first, other = a.text[0], b.text[0]
    return first == other or (first.isalnum() and other.isalnum()) or first in BULLETS


def _start(line: Span, rtl: bool) -> int:
    """It grows in the direction of reading, as does `_end`."""
    return -line.box[2] if rtl else line.box[0]


def _end(line: Span, rtl: bool) -> int:
    return -line.box[0] if rtl else line.box[2]


def _ends_early(lines: list[Span], index: int, rtl: bool) -> bool:
    """Whether the next line's first word would have fitted on this one."""
    line, following = lines[index], lines[index + 1]
    characters = 2 if is_unspaced(following.text[0]) else len(following.text.split()[0]) + 1
    needed = following.width * characters / len(following.text)
    margin = max(_end(neighbour, rtl) for neighbour in lines[max(index - 1, 0) : index + 2])
    return margin - _end(line, rtl) > needed + line.height
