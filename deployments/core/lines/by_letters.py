"""Placing words on lines that say much the same, though they keep bullets and hyphens, and may be in another order."""

from bisect import bisect_right
from itertools import groupby, pairwise, takewhile

import numpy as np

from deployments.core.alignment import Text, align
from deployments.core.lines.printed import PrintedLine, Stretch

_MIN_SHARED = 0.5  # Of the words' letters. With fewer, the lines are misread, or in the order of their glyphs.


def by_letters(words: list[str], lines: list[PrintedLine]) -> list[Stretch] | None:
    """None if the lines say something else."""
    printed = [Stretch(line, word.start, word.end) for line in lines for word in line.words]
    ours, theirs = Text(words), Text([word.text for line in lines for word in line.words])
    align(ours, theirs)
    if not theirs.flat or np.sum(ours.partners >= 0) <= _MIN_SHARED * len(ours.flat):
        return None
    is_free = (theirs.unmatched() == np.diff(theirs.starts)).tolist()
    partners = [[at for at in ours.partners[start:end].tolist() if at >= 0] for start, end in pairwise(ours.starts)]
    first = bisect_right(theirs.starts, next(own[0] for own in partners if own)) - 1
    last = first - 1 - len(list(takewhile(is_free.__getitem__, reversed(range(first)))))
    places: list[Stretch] = []
    for is_matched, run in groupby(partners, bool):
        if is_matched:
            for own in run:
                places.append(_stretch(own, theirs, printed))
                last = bisect_right(theirs.starts, own[-1]) - 1
            continue
        # Words that match nothing take the place of whatever is printed next and is not spoken for.
        free = [printed[at] for at in takewhile(is_free.__getitem__, range(last + 1, len(printed)))]
        count, free = len(list(run)), free or places[-1:] or [printed[first]]
        places += [free[index * min(len(free), count) // count] for index in range(count)]
    return places


def _stretch(letters: list[int], text: Text, printed: list[Stretch]) -> Stretch:
    """A word that a line's end has broken lies where it begins."""
    parts = []
    for word, run in groupby(letters, lambda at: bisect_right(text.starts, at) - 1):
        (line, start, end), own = printed[word], [at - text.starts[word] for at in run]
        step = (end - start) / len(text.keys[word])
        parts.append(Stretch(line, start + step * min(own), start + step * (max(own) + 1)))
    parts = [part for part in parts if part.line is parts[0].line]
    return Stretch(parts[0].line, min(part.start for part in parts), max(part.end for part in parts))
