"""From the recogniser's frames, each with a probability for every character, to a line's characters."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BLANK, _SPACE = 0, -1  # Their places in the alphabet.
_LIKELY_SPACE = 0.3  # Between two letters. On real scans, five in six such places part two words.


class Character(NamedTuple):
    text: str
    frame: int
    probability: float  # In its first frame.
    confidence: float


def decode(frames: NDArray[np.float32], alphabet: list[str]) -> list[Character]:
    """A character is in doubt if another may stand in its place, or may have been missed just after it."""
    best = frames.argmax(axis=1)
    runs = [(index, list(run)) for index, run in groupby(range(len(best)), best.__getitem__) if index != _BLANK]
    neither = frames[:, _BLANK] + frames[:, _SPACE]
    characters = []
    for number, (index, run) in enumerate(runs):
        following, after = runs[number + 1] if number + 1 < len(runs) else (index, [len(frames)])
        gap = slice(run[-1] + 1, after[0])
        explained = neither[gap] + frames[gap, index] + frames[gap, following] * (following != index)
        confidence = explained.min(initial=frames[run, index].max())
        characters.append(Character(alphabet[index], run[0], float(frames[run[0], index]), float(confidence)))
        is_in_word = number + 1 < len(runs) and (alphabet[index] + alphabet[following]).isalpha()
        if is_in_word and frames[gap, _SPACE].max(initial=0) > _LIKELY_SPACE:
            characters.append(Character(" ", run[-1], 1, 1))
    return characters
