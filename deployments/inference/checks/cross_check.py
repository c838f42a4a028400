"""Checking what a model read against evidence that costs next to nothing: a PDF's own text, the ink, and its doubts."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from traceback import format_tb

from deployments.core.alignment import NUMBER
from deployments.core.geometry import intersection, rotate, widen
from deployments.core.page_result import PageResult
from deployments.core.raster import Raster
from deployments.inference.checks import ink, own_text
from deployments.inference.checks.evidence import MOST_OF_A_KIND, Evidence, Mismatch
from deployments.results import Block, Box, Notice, NoticeCode

logger = logging.getLogger("ray.serve")

_AND_MORE = "The reading differs from the page in more places than these."
_UNCHECKED = Notice(code="unchecked", message="The reading could not be checked against the page.")
_SLACK = 12  # In pixels: by how far a block's box may miss the middle of a word.
_ALL_NAMED = "corrected", "unsure"  # Each of these is a word to look at.


def cross_check(result: PageResult, upright: Raster, rotation: int = 0) -> PageResult:
    """What was read on `upright`, corrected. The notices' messages give places on the page as it was sent."""
    try:
        evidence = Evidence.of(upright, result.blocks)
        blocks, found = own_text.corrected(evidence)
        found += [*ink.mismatches(evidence), *_doubted(result.doubts, blocks, upright)] if result.blocks else []
        return PageResult(blocks, [*result.notices, *_notices(found, upright, rotation)])
    except Exception as error:  # A fault here must not cost the page. Its message is not logged: it may quote the page.
        logger.error("The cross-check failed: %s\n%s", type(error).__name__, "".join(format_tb(error.__traceback__)))
        return PageResult(result.blocks, [*result.notices, _UNCHECKED])


def _doubted(doubts: list[tuple[str, Box]], blocks: list[Block], raster: Raster) -> Iterator[Mismatch]:
    """Those that still stand in a block, and that the PDF's own text does not bear out."""
    for box in dict.fromkeys(box for _, box in doubts):
        near = [block for block in blocks if intersection(block.bbox, box) and block.label != "Equation"]
        written = NUMBER.findall(" ".join(block.text for block in near if not block.generated))
        unproved = Counter(written) - Counter(raster.numbers_in(widen(box, _SLACK)))
        for number in dict.fromkeys(number for number, where in doubts if where == box and number in unproved):
            yield Mismatch("unsure", box, f"the model was unsure of “{number}”.", number)


def _notices(mismatches: Iterable[Mismatch], upright: Raster, rotation: int) -> Iterator[Notice]:
    counts = Counter[NoticeCode]()
    for code, box, what, text in mismatches:
        counts[code] += code not in _ALL_NAMED
        if counts[code] <= MOST_OF_A_KIND:
            yield Notice(
                code=code, message=f"At {list(rotate(box, upright.size, rotation))}, {what}", bbox=box, text=text
            )
    yield from (Notice(code=code, message=_AND_MORE) for code, count in counts.items() if count > MOST_OF_A_KIND)
