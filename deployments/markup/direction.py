"""Markdown cannot state a direction. Viewers go by the first letter, which in Arabic may be that of a Latin word."""

import re
import unicodedata

_PLAIN_START = re.compile(r"\**[^\W_]")  # A mark before other syntax, such as a tick box, would turn that into text.


def with_direction_mark(markdown: str) -> str:
    if markdown.isascii() or not _PLAIN_START.match(markdown):
        return markdown
    are_rtl = [unicodedata.bidirectional(letter) in ("R", "AL") for letter in markdown if letter.isalpha()]
    is_misleading = 2 * sum(are_rtl) > len(are_rtl) and not are_rtl[0]
    return "\N{RIGHT-TO-LEFT MARK}" + markdown if is_misleading else markdown
