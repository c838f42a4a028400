"""The words of a paragraph."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from deployments.native.content import Item, TabbedLine
from deployments.results import Label

_WEB_OR_MAIL = re.compile(r"(?:https?://|mailto:)\S", re.IGNORECASE)
_SAFE_IN_URL = "%/:?#@!&+,;="  # Quotes, brackets and the like would end the link in Markdown or HTML.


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
    return "".join(parts).strip().replace("\n", "<br>").replace("\t", " ")


def _styled(text: str, tags: tuple[str, ...]) -> str:
    html = escape(text, quote=False)
    for tag in tags if text.strip() else ():
        html = f"<{tag}>{html}</{tag}>"
    return html


def unbolded(runs: Iterable[Run]) -> list[Run]:
    return [run._replace(tags=tuple(tag for tag in run.tags if tag != "b")) for run in runs]


def text_item(runs: Sequence[Run], label: Label = "Text", lines: tuple[TabbedLine, ...] = ()) -> Item:
    """A paragraph. Equations that have one to themselves are displayed."""
    shown = [run for run in runs if run.text.strip()]
    if shown and all(run.tags == ("math",) for run in shown):
        return Item(
            "Equation", "".join(f'<math display="block">{escape(run.text, quote=False)}</math>' for run in shown)
        )
    return Item(label, f"<p>{runs_html(runs)}</p>", lines=lines)
