"""Each character that was recognised, or taken from a PDF, is in a block, or in one of these notices."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from deployments.core.geometry import union
from deployments.core.raster import Line, Raster
from deployments.markup.lists import BULLETS
from deployments.results import Block, Notice

# These may become markup: a list's markers, a typesetter's hyphen, and the leaders in a table. A block's text
# also adds signs of its own, to struck-out and raised words.
_LAYOUT_SIGNS = re.compile(rf"[\s{BULLETS}*)‐–−._=~^-]")


def left_out_together(lines: list[Line], raster: Raster, taken_for: str) -> Iterator[Notice]:
    if lines := [line for line in lines if line.text]:
        message = f"{len(lines)} piece(s) of print were taken for {taken_for}, and are left out."
        bbox, text = union(map(raster.box_of, lines)), " ".join(line.text for line in lines)
        yield Notice(code="left_out", message=message, bbox=bbox, text=text)


def lost_in_layout(lines: list[Line], blocks: list[Block], raster: Raster) -> Iterator[Notice]:
    """Checks the blocks against the lines that they were made from."""
    kept = _characters("".join(block.text for block in blocks))
    lost = Counter(_characters("".join(line.text for line in lines))) - Counter(kept)
    changed = set(lost)
    for line in lines if lost else ():
        if (own := _characters(line.text)) not in kept and not changed.isdisjoint(own):
            message = f"Part of the line “{line.text}” is left out, or was taken for a tick box."
            yield Notice(code="left_out", message=message, bbox=raster.box_of(line))
            lost -= Counter(own)
    if text := " ".join(lost.elements()):  # They are of lines so short that the page has their like elsewhere.
        yield Notice(code="left_out", message=f"“{text}” is left out, or was taken for a tick box.", text=text)


def _characters(text: str) -> str:
    """With raised and lowered digits as plain ones."""
    return _LAYOUT_SIGNS.sub("", unicodedata.normalize("NFKD", text))
