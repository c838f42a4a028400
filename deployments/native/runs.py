"""The words of a paragraph, and the numbers that stand before those of a list."""

import re
from collections.abc import Iterable
from html import escape
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from deployments.markup.lists import spell

_WEB_OR_MAIL = re.compile(r"(?:https?://|mailto:)\S", re.IGNORECASE)
_SAFE_IN_URL = "%/:?#@!&+,;="  # Quotes, brackets and the like would end the link in Markdown or HTML.
_MAX_SPELLED = 3999  # Roman numerals end here, and a larger number would make a marker of any length.


class Run(NamedTuple):
    text: str
    tags: tuple[str, ...] = ()  # As HTML names them.
    url: str | None = None


def runs_html(runs: Iterable[Run]) -> str:
    """Office cuts a paragraph into runs at every edit, so those that look alike are joined first."""
    parts = []
    for url, linked in groupby(runs, lambda run: run.url):
        alike = groupby(linked, lambda run: run.tags)
        html = "".join(_styled("".join(run.text for run in group), tags) for tags, group in alike)
        if url and html.strip() and _WEB_OR_MAIL.match(url.strip()):
            html = f'<a href="{escape(quote(url.strip(), safe=_SAFE_IN_URL))}">{html}</a>'
        parts.append(html)
    return "".join(parts).strip().replace("\n", "<br>")


def _styled(text: str, tags: tuple[str, ...]) -> str:
    html = escape(text, quote=False)
    for tag in tags if text.strip() else ():
        html = f"<{tag}>{html}</{tag}>"
    return html


def numeral(number: int, style: str) -> str:
    """`style` is as in HTML's lists: `a`, `A`, `i` or `I`, or anything else for digits."""
    return spell(number, style) if style in ("a", "A", "i", "I") and 0 < number <= _MAX_SPELLED else str(number)
