"""Putting back what a model skipped, from the PDF's own text."""

import re
from itertools import chain, groupby

import numpy as np

from deployments.core.geometry import intersection, widen
from deployments.core.page_result import make_block
from deployments.inference.checks.comparison import SHORTEST_PASSAGE, Comparison, letters, quote
from deployments.inference.checks.edits import Edits
from deployments.inference.checks.evidence import Mismatch, lie_in
from deployments.inference.checks.inserting import is_level, joined, put_in_its_table, put_in_its_text
from deployments.markup.sanitize import element
from deployments.results import Box

_MOST_MISREAD = 0.3  # With this share of a passage's letters unmatched in its place, it was misread and not skipped.
_LONG_WORD, _PROSE = re.compile(r"[^\W\d_]{4,}"), 3  # With fewer such words, it may be a formula's loose letters.
_MANGLED = re.compile("[a-z]{30}|[´¨ˆˇ˘˙˚˜¸]")  # The PDF has lost its spaces, or has its accents beside their letters.
_MOST_SLID = 4  # Words.
_STRUCTURE = re.compile("<table|<li")


def restore(passage: list[int], comparison: Comparison, edits: Edits) -> tuple[list[Mismatch], list[int]]:
    """What it has put back, and the words that it has not."""
    passage = _slid_to_a_line_start(passage, comparison)
    lines = [list(line) for _, line in groupby(passage, comparison.evidence.words.lines.__getitem__)]
    if _was_skipped(lines, comparison):
        if put_in_its_text(passage, text := joined(lines, comparison), comparison, edits):
            return [_restored(passage, text, comparison)], []
        if put_in_its_table(lines, comparison, edits):
            return [_restored(passage, joined(lines[:1], comparison), comparison)], []
    paragraphs = _paragraphs(lines, [*map(comparison.box_of, lines)])
    skipped = [_was_skipped(part, comparison) and not _is_in_a_structure(part, comparison) for part in paragraphs]
    found, left = [], []
    for paragraph, was_skipped in zip(paragraphs, skipped, strict=True):
        words = [word for line in paragraph for word in line]
        # Beside what cannot be restored, a few letters may be the end of one of its words.
        if all(skipped) or (was_skipped and letters(comparison.printed, words) >= SHORTEST_PASSAGE):
            text = joined(paragraph, comparison)
            edits.add(make_block("Text", comparison.box_of(words), element("p", text), 1))
            found.append(_restored(words, text, comparison))
        else:
            left += words
    return found, left


def _slid_to_a_line_start(passage: list[int], comparison: Comparison) -> list[int]:
    """If it begins with the same words as what follows it, the alignment may have taken either for the written ones."""
    printed, lines, (first, end) = (
        comparison.printed,
        [-1, *comparison.evidence.words.lines],
        (passage[0], passage[-1] + 1),
    )
    starts_line = (start for start in range(first, max(first - _MOST_SLID, -1), -1) if lines[start] != lines[start + 1])
    count = first - next(starts_line, first)
    if (
        not 0 < count < end - first == len(passage)
        or printed.keys[first - count : first] != printed.keys[end - count : end]
    ):
        return passage
    before, after = (np.s_[printed.starts[at - count] : printed.starts[at]] for at in (first, end))
    printed.partners[after], printed.partners[before] = printed.partners[before].copy(), -1
    return [word - count for word in passage]


def _was_skipped(lines: list[list[int]], comparison: Comparison) -> bool:
    """Whether the model wrote nothing else for them, and the PDF's text gives just what is printed there."""
    evidence, printed, words = comparison.evidence, comparison.printed, [word for line in lines for word in line]
    boxes, text = [*map(comparison.box_of, lines)], " ".join(printed.words[word] for word in words)
    near = [at for at, block in enumerate(evidence.blocks) if any(intersection(block.bbox, box) for box in boxes)]
    misread = sum(np.sum(comparison.written.partners[slice(*comparison.block_starts[at : at + 2])] < 0) for at in near)
    if misread > _MOST_MISREAD * printed.unmatched()[words].sum() or _MANGLED.search(text):
        return False
    if any("<math" in evidence.blocks[at].html for at in near) and len(_LONG_WORD.findall(text)) < _PROSE:
        return False
    return all(evidence.proves(word) for word in words if printed.keys[word]) and evidence.is_all_of_it(lines)


def _is_in_a_structure(lines: list[list[int]], comparison: Comparison) -> bool:
    """A row or an item must not become a paragraph after its table or list."""
    evidence = comparison.evidence
    structures = [at for at, block in enumerate(evidence.blocks) if block.text and _STRUCTURE.search(block.html)]
    return bool(lie_in(evidence.words.boxes[[*chain(*lines)]], evidence.boxes[structures], evidence.raster).any())


def _restored(words: list[int], text: str, comparison: Comparison) -> Mismatch:
    what = f"the model wrote nothing for {quote(comparison.printed, words)}, which is restored from the PDF."
    return Mismatch("corrected", comparison.box_of(words), what, text)


def _paragraphs(lines: list[list[int]], boxes: list[Box]) -> list[list[list[int]]]:
    """Lines that stand close under each other, or the cells of one row."""
    paragraphs: list[list[list[int]]] = []
    last = None
    for line, box in zip(lines, boxes, strict=True):
        if not (last and (is_level(last, box) or intersection(widen(last, (box[3] - box[1]) // 3), box))):
            paragraphs.append([])
        paragraphs[-1].append(line)
        last = box
    return paragraphs
