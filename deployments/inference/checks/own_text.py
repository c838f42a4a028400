"""A reading against the PDF's own text. What that proves wrong is corrected, and any other difference is named."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from deployments.core.alignment import Text
from deployments.core.ink import Mask
from deployments.inference.checks.comparison import QUOTED_WORDS, SHORTEST_PASSAGE, Comparison, letters, quote
from deployments.inference.checks.edits import Edits
from deployments.inference.checks.evidence import MOST_OF_A_KIND, Evidence, Mismatch
from deployments.inference.checks.numbers import check_numbers
from deployments.inference.checks.restoring import restore
from deployments.results import Block

_LONGEST_PAUSE = 2  # Words within a passage that found a match by chance.


def corrected(evidence: Evidence) -> tuple[list[Block], list[Mismatch]]:
    if not evidence.words.texts:
        return evidence.blocks, []
    comparison = Comparison(evidence)
    skipped = _passages(comparison.printed, comparison.checked_printed)
    invented = _passages(comparison.written, comparison.checked_written)
    edits, found = Edits(comparison), list[Mismatch]()
    # A row of numbers with two slips in it looks like a passage that is skipped and another that is added.
    mended = check_numbers(comparison, edits, set(chain(*skipped)), set(chain(*invented)))
    if any(mismatch.code == "corrected" for mismatch in mended):
        skipped = _passages(comparison.printed, comparison.checked_printed)
        invented = _passages(comparison.written, comparison.checked_written)
    for passage in skipped:
        restored, left = restore(passage, comparison, edits)
        found += [*restored, *_skipped(left, comparison)]
    found += islice(_invented(invented, comparison), MOST_OF_A_KIND + 1)
    return edits.blocks(), found + mended


def _skipped(passage: list[int], comparison: Comparison) -> Iterator[Mismatch]:
    shown = list(islice(filter(comparison.evidence.shows, passage), QUOTED_WORDS))
    if letters(comparison.printed, shown) >= SHORTEST_PASSAGE:
        what = f"the model left out text that the PDF has: {quote(comparison.printed, shown)}"
        yield Mismatch("missing_text", comparison.box_of(passage), what)


def _invented(passages: list[list[int]], comparison: Comparison) -> Iterator[Mismatch]:
    for passage in passages:
        if not comparison.may_be_drawn(passage):
            what = f"the model wrote text that the PDF does not have: {quote(comparison.written, passage)}"
            yield comparison.about("added_text", passage, what)


def _passages(text: Text, checked: Mask) -> list[list[int]]:
    """Runs of words that the other text lacks."""
    lacking = np.flatnonzero((2 * text.unmatched() > np.diff(text.starts)) & checked)
    runs = np.split(lacking, np.flatnonzero(np.diff(lacking) > _LONGEST_PAUSE + 1) + 1)
    long_runs = (run for run in runs if letters(text, run[:SHORTEST_PASSAGE].tolist()) >= SHORTEST_PASSAGE)
    return [[word for word in range(run[0], run[-1] + 1) if checked[word]] for run in long_runs]
