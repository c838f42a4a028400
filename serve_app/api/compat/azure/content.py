"""A page's part of `content`, and where each of its words stands in that."""

import html
import re
import unicodedata
from dataclasses import dataclass

from deployments.core.lines.printed import WORD
from deployments.document.page_numbers import looks_like_one
from deployments.markup.markdown import html_table
from deployments.markup.tree import parse
from deployments.results import Block
from serve_app.api.compat.azure.request import ContentFormat
from serve_app.api.compat.azure.spans import Range

PAGE_BREAKS = {"text": "\n", "markdown": "\n\n<!-- PageBreak -->\n\n"}

_BLOCK_BREAKS = {"text": "\n", "markdown": "\n\n"}
_TAG = re.compile(r'</?[a-z][a-z0-9]*(?: [a-z]+="[^"<>]*")*/?>')
_MAX_MARKUP = 100  # Characters between two words, besides tags. Without a bound, a search could be quadratic.


@dataclass(frozen=True)
class Written:
    """A block in its page's content."""

    block: Block
    range: Range
    words: list[Range]  # One for each `WORD` of the block's text.


def write_page(blocks: list[Block], format: ContentFormat) -> tuple[str, list[Written]]:
    texts, written, start = [], [], 0
    for block in blocks:
        text, words = _markdown(block) if format == "markdown" else _text(block)
        texts.append(text)
        written.append(Written(block, (start, start + len(text)), _shifted(words, start)))
        start += len(text) + len(_BLOCK_BREAKS[format])
    return _BLOCK_BREAKS[format].join(texts), written


def is_page_number(block: Block) -> bool:
    return block.layer == "furniture" and (looks_like_one(block) or block.text.isdecimal())


def _text(block: Block) -> tuple[str, list[Range]]:
    return block.text.rstrip(), [word.span() for word in WORD.finditer(block.text)]


def _markdown(block: Block) -> tuple[str, list[Range]]:
    """As in Azure's, furniture is a comment, and tables are HTML."""
    if block.layer == "furniture":
        opening = f'<!-- {"PageNumber" if is_page_number(block) else block.label}="'
        inside = html.escape(" ".join(block.text.split()), quote=False)
        return f'{opening}{inside}" -->', _shifted(_Markup(block.text, inside, is_html=True).words(), len(opening))
    has_table = "<table>" in block.html
    markup = html_table(parse(block.html)) if has_table else block.markdown
    return markup, _Markup(block.text, markup, is_html=has_table).words()


def _shifted(ranges: list[Range], by: int) -> list[Range]:
    return [(start + by, end + by) for start, end in ranges]


class _Markup:
    """Follows a text through its Markdown or HTML, which has the same letters and digits in the same order."""

    def __init__(self, text: str, markup: str, is_html: bool) -> None:
        self._text, self._markup, self._is_html = text, markup, is_html
        self._at = 0

    def words(self) -> list[Range]:
        return [self._take_word(word[0], *word.span()) for word in WORD.finditer(self._text)]

    def _take_word(self, word: str, start: int, end: int) -> Range:
        whole = None if "<" in word else self._take(start, end)  # A word's `<` could be matched by a tag's.
        return whole or self._take_by_character(start, end)

    def _take_by_character(self, start: int, end: int) -> Range:
        """For a word with markup inside it. What only the plain text has, such as the `^` of a power, is left out."""
        found = [taken for at in range(start, end) if (taken := self._take(at, at + 1))]
        return (found[0][0], found[-1][1]) if found else (self._at, self._at)

    def _take(self, start: int, end: int) -> Range | None:
        """Moves past this part of the text, if only markup comes before it."""
        wanted = self._text[start:end]
        spellings = [html.escape(wanted, quote=False) if self._is_html else wanted]
        if len(wanted) == 1 and unicodedata.decomposition(wanted).startswith(("<super>", "<sub>")):
            on_the_line = unicodedata.normalize("NFKC", wanted)
            spellings += [on_the_line, on_the_line.replace("−", "-")]
        at = self._at
        for _ in range(_MAX_MARKUP):
            at = self._past_tags(at, start)
            for spelling in spellings:
                if self._markup.startswith(spelling, at):
                    self._at = at + len(spelling)
                    return at, self._at
            if at == len(self._markup) or self._markup[at].isalnum():
                break
            at += 1
        return None

    def _past_tags(self, at: int, start: int) -> int:
        """In Markdown, what looks like a tag may be the text's own, as in a listing."""
        while (tag := _TAG.match(self._markup, at)) and (self._is_html or not self._text.startswith(tag[0], start)):
            at = tag.end()
        return at
