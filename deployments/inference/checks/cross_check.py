"""Checking what a model read against evidence that costs next to nothing: a PDF's own text, and the ink."""

import logging
from collections import Counter
from itertools import chain
from traceback import format_tb

from deployments.core.geometry import rotate
from deployments.core.raster import Raster
from deployments.inference.checks import ink, own_text
from deployments.inference.checks.evidence import MOST_OF_A_KIND, Evidence
from deployments.results import Block

logger = logging.getLogger("ray.serve")

_AND_MORE = "The reading differs from the page in more places than these."
_UNCHECKED = "The reading could not be checked against the page."


def cross_check(blocks: list[Block], upright: Raster, rotation: int = 0) -> list[str]:
    """Warnings about blocks that were read on `upright`. They give places on the page as it was sent."""
    try:
        return _warnings(Evidence.of(upright, blocks), rotation) if blocks else []
    except Exception as error:  # A fault here must not cost the page. Its message is not logged: it may quote the page.
        logger.error("The cross-check failed: %s\n%s", type(error).__name__, "".join(format_tb(error.__traceback__)))
        return [_UNCHECKED]


def _warnings(evidence: Evidence, rotation: int) -> list[str]:
    warnings, counts = [], Counter[str]()
    for mismatch in chain(own_text.mismatches(evidence), ink.mismatches(evidence)):
        counts[mismatch.kind] += 1
        if counts[mismatch.kind] <= MOST_OF_A_KIND:
            where = list(rotate(mismatch.box, evidence.raster.size, rotation))
            warnings.append(f"At {where}, {mismatch.what}")
    return [*warnings, _AND_MORE] if counts.total() > len(warnings) else warnings
