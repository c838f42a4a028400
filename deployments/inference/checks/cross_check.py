"""Checking what a model read against evidence that costs next to nothing: a PDF's own text, and the ink."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from traceback import format_tb

from deployments.core.geometry import rotate
from deployments.core.raster import Raster
from deployments.inference.checks import ink, own_text
from deployments.inference.checks.evidence import MOST_OF_A_KIND, Evidence
from deployments.results import Block, Notice, NoticeCode

logger = logging.getLogger("ray.serve")

_AND_MORE = "The reading differs from the page in more places than these."
_UNCHECKED = Notice(code="unchecked", message="The reading could not be checked against the page.")


def cross_check(blocks: list[Block], upright: Raster, rotation: int = 0) -> list[Notice]:
    """About blocks that were read on `upright`. The notices give places on the page as it was sent."""
    try:
        return list(_notices(Evidence.of(upright, blocks), rotation)) if blocks else []
    except Exception as error:  # A fault here must not cost the page. Its message is not logged: it may quote the page.
        logger.error("The cross-check failed: %s\n%s", type(error).__name__, "".join(format_tb(error.__traceback__)))
        return [_UNCHECKED]


def _notices(evidence: Evidence, rotation: int) -> Iterator[Notice]:
    counts = Counter[NoticeCode]()
    for code, box, what, text in chain(own_text.mismatches(evidence), ink.mismatches(evidence)):
        counts[code] += 1
        if counts[code] <= MOST_OF_A_KIND:
            bbox = rotate(box, evidence.raster.size, rotation)
            yield Notice(code=code, message=f"At {list(bbox)}, {what}", bbox=bbox, text=text)
    yield from (Notice(code=code, message=_AND_MORE) for code, count in counts.items() if count > MOST_OF_A_KIND)
