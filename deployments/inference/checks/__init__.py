"""Holding what a model read against evidence that costs next to nothing: a PDF's own text, and the ink."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from deployments.boxes import turn
from deployments.inference.checks import ink, own_text
from deployments.inference.checks.evidence import Evidence, Mismatch
from deployments.rasterizer.raster import Raster
from deployments.results import Block

_MOST_OF_A_KIND = 3  # A page with more is better read again than mended.
_AND_MORE = "The reading differs from the page in more places than these."


def cross_check(blocks: list[Block], upright: Raster, turns: int = 0) -> list[str]:
    """Warnings about blocks that were read on `upright`. They give places on the page as it was sent."""
    if not blocks:
        return []
    evidence = Evidence.of(upright, blocks)
    warnings, counts = [], Counter[str]()
    for mismatch in _mismatches(evidence):
        counts[mismatch.kind] += 1
        if counts[mismatch.kind] <= _MOST_OF_A_KIND:
            where = list(turn(mismatch.box, upright.size, turns))
            warnings.append(f"At {where}, {mismatch.what}")
    return warnings + [_AND_MORE] * (counts.total() > len(warnings))


def _mismatches(evidence: Evidence) -> Iterator[Mismatch]:
    return chain(own_text.mismatches(evidence), ink.mismatches(evidence))
