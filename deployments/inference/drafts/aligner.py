"""Keeping a place in a draft while the model writes something much like it."""

import math
from collections.abc import Sequence

import numpy as np

DRAFT_KEY = "sunray_draft"  # In a request's `extra_args`: the draft's token ids.

# The hidden Markov model's probabilities, at each token:
_LEAVES = 0.05  # The model leaves the draft.
_RETURNS = 0.4  # Having left, it comes back.
_REPLACES = 0.6  # A token off the draft stands for one of the draft's, and is not an addition.
_SKIPS = np.array([1, *np.geomspace(0.01, 0.001, 24)], np.float32)  # It leaves out 0, 1, 2... of the draft's tokens.
_JUMPS = 0.002  # It goes on anywhere at all.
_SURE = 0.99  # A place this likely is taken as known, which spares the arithmetic until the next miss.
_NEGLIGIBLE = 1e-20  # Smaller probabilities would sink to subnormal numbers, which are slow.

_FIRST_HIT_RATE = 0.8  # Hopeful, so that a good draft is used from the start.
_HIT_RATE_WINDOW = 10  # In tokens.
_MIN_ACCEPTANCE = 0.2  # A token is offered if it has this chance of being accepted.
_NGRAM_SIZES = (1, 2, 3, 5)


class DraftAligner:
    """A hidden Markov model. Its state is a place in the draft, and whether the model is on or off the draft."""

    def __init__(self, draft: Sequence[int]) -> None:
        self._draft, self._tokens = list(draft), np.array(draft)
        self.written: list[int] = []
        self._place = self._streak = 0
        self._hit_rate = _FIRST_HIT_RATE
        self._chances: np.ndarray | None = None  # Of each place, on the draft and off it. None while `_place` is sure.
        self._ngram_ends: dict[tuple[int, ...], int] = {}  # Where in `written` each n-gram last ended.
        self._continuation = slice(0, 0)  # What followed the present n-gram that time.

    def propose(self, least: int, most: int) -> list[int]:
        """Offers more of the draft the better it has lately done. `least` tokens cost nothing.

        Off the draft, as in LaTeX, it falls back on n-gram lookup in what the model has written.
        """
        if not self._streak and (continuation := self.written[self._continuation]):
            return continuation[:most]
        hit_rate = min(max(self._hit_rate, 0.001), 0.999)  # Keeps its logarithm finite, and not 0.
        worthwhile = int(math.log(_MIN_ACCEPTANCE) / math.log(hit_rate))
        length = min(max(worthwhile, 2 * self._streak, least), most)
        return self._draft[self._place : self._place + length]

    def advance(self, tokens: Sequence[int]) -> None:
        for token in tokens:
            hit = self._draft[self._place : self._place + 1] == [token]
            self._streak = self._streak + 1 if hit else 0
            self._hit_rate += (hit - self._hit_rate) / _HIT_RATE_WINDOW
            if hit and self._chances is None:
                self._place += 1
            else:
                self._update_chances(token)
            self._look_up_ngrams(token)

    def _look_up_ngrams(self, token: int) -> None:
        self.written.append(token)
        self._continuation = slice(0, 0)
        for size in _NGRAM_SIZES:
            ngram = tuple(self.written[-size:])
            if end := self._ngram_ends.get(ngram):
                self._continuation = slice(end, end + size + 1)
            self._ngram_ends[ngram] = len(self.written)

    def _update_chances(self, token: int) -> None:
        """One step of the forward algorithm."""
        places = len(self._draft) + 1
        if self._chances is None:
            self._chances = np.zeros((2, places), np.float32)
            self._chances[0, self._place] = 1
        on, off = self._chances
        matches = self._tokens == token
        arriving = np.convolve((1 - _LEAVES) * on + _RETURNS * off, _SKIPS)[: places - 1] + _JUMPS / places
        # A common token is likelier to be written by chance, so it says less about the place.
        frequency = (np.count_nonzero(matches) + 1) / places
        leaving = (_LEAVES * on + (1 - _RETURNS) * off) * frequency
        on[0], on[1:] = 0, arriving * matches
        off[:] = (1 - _REPLACES) * leaving
        off[1:] += _REPLACES * leaving[:-1]
        self._chances /= self._chances.sum()
        self._chances[self._chances < _NEGLIGIBLE] = 0
        self._place = int(np.argmax(on + _RETURNS * off))
        if on[self._place] > _SURE:
            self._chances = None
