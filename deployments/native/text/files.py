"""The readers of files that are one text."""

import binascii
import re
from collections.abc import Iterator
from functools import partial
from html import escape
from typing import IO

from deployments.core.decoding import decoded
from deployments.errors import Refusal
from deployments.native.content import Item, LazyPage, Omission
from deployments.native.limits import Allowance
from deployments.native.pictures import Pictures
from deployments.native.text import delimited, html, markdown
from deployments.native.text.pages import LINES_PER_PAGE, paged

_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]*m")  # As a terminal's log has them.
_NEVER_SHOWN = re.compile(r"[\0\x1a\ufeff]")  # Padding, DOS's end of a file, and byte order marks.


def read_plain(stream: IO[bytes], _pictures: Pictures) -> list[LazyPage]:
    return paged(Item("Text", paragraph) for paragraph in paragraphs(_text(stream)))


def read_csv(stream: IO[bytes], _pictures: Pictures) -> list[LazyPage]:
    return paged(delimited.pieces_of(_text(stream)))


def read_html(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
    return _html_pages(_text(stream), pictures)


def read_markdown(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
    return _html_pages(markdown.as_html(_text(stream)), pictures)


def paragraphs(text: str) -> Iterator[str]:
    """Of plain text, as HTML. Their lines are kept, since those of an address or a log mean something."""
    for paragraph in re.split(r"\n\s*\n|\f", text):
        lines = [escape(line.strip(), quote=False) for line in paragraph.splitlines() if line.strip()]
        for start in range(0, len(lines), LINES_PER_PAGE):
            yield f"<p>{'<br>'.join(lines[start : start + LINES_PER_PAGE])}</p>"


def stored_picture(pictures: Pictures, source: str) -> Item | Omission | None:
    """Nothing is fetched. A `cid:` names a mail's attachment, which has a page of its own."""
    if source.startswith("cid:"):
        return None
    header, _, encoded = source.partition(",")
    if not (header.startswith("data:") and header.endswith(";base64")):
        return pictures.add(None)
    try:
        return pictures.add(binascii.a2b_base64(encoded + "=="))
    except ValueError:
        return Omission("A picture is damaged, and was not read.")


def _html_pages(text: str, pictures: Pictures) -> list[LazyPage]:
    return paged(html.pieces_of(html.parse(text), partial(stored_picture, pictures), Allowance()))


def _text(stream: IO[bytes]) -> str:
    if (text := decoded(_COLOUR_CODE.sub(b"", stream.read()))) is None:
        raise Refusal("unknown_format", "The file is named as text, but it is not text.")
    return re.sub(r"\r\n?", "\n", _NEVER_SHOWN.sub("", text))
