"""Which way a script runs, and whether it has spaces."""

import re
import unicodedata

_PLAIN_START = re.compile(r"\**[^\W_]")  # A mark before other syntax, such as a tick box, would turn that into text.


def is_rtl_letter(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL")


def is_rtl(text: str) -> bool:
    """Whether most of its letters are Arabic, Hebrew or the like."""
    return not text.isascii() and 2 * sum(map(is_rtl_letter, text)) > sum(map(str.isalpha, text))


def is_unspaced(character: str) -> bool:
    """Whether it is of a script with no spaces between its words, such as Chinese or Thai."""
    return unicodedata.east_asian_width(character) in "WF" or "\u0e00" <= character <= "\u0eff"


def with_direction_mark(markdown: str) -> str:
    """Markdown cannot state a direction. Viewers go by the first letter, which in Arabic may be a Latin word's."""
    if markdown.isascii() or not _PLAIN_START.match(markdown):
        return markdown
    letters = "".join(filter(str.isalpha, markdown))
    is_misleading = is_rtl(letters) and not is_rtl_letter(letters[0])
    return "\N{RIGHT-TO-LEFT MARK}" + markdown if is_misleading else markdown
