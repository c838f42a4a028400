"""Keeping a place in a draft while the model writes something much like it."""

import math
from collections.abc import Sequence

import numpy as np

_STRAYS = 0.05  # The chance that the model leaves the draft at any token,
_RETURNS = 0.4  # and that it comes back.
_REPLACES = 0.6  # The chance that a stray token stands for one of the draft's, and is not an addition.
_SKIPS = np.array([1, *np.geomspace(0.01, 0.001, 24)], np.float32)  # The odds that it leaves out 0, 1, 2... tokens,
_JUMPS = 0.002  # and that it goes on anywhere at all.
_SURE = 0.99

_MEMORY = 10  # In tokens, for how well the draft has been doing.
_WORTH = 0.2  # A token is offered if it has this chance of being accepted.
_ECHOES = (1, 2, 3, 5)  # The lengths of the endings that are looked up in what the model has written.


class Follower:
    """A hidden Markov model, whose state is a place in the draft and whether the model has strayed from it."""

    def __init__(self, draft: Sequence[int]) -> None:
        self._draft, self._tokens = list(draft), np.array(draft)
        self.written: list[int] = []
        self._place = self._streak = 0
        self._hit_rate = 0.8
        # For each place, the chance of being there and of having strayed there. None while `_place` is sure.
        self._chances: np.ndarray | None = None
        self._endings: dict[tuple[int, ...], int] = {}
        self._echo = slice(0, 0)

    def propose(self, least: int, most: int) -> list[int]:
        """The better the draft has lately done, the more of it. `least` tokens cost nothing.

        Off the draft, as in LaTeX, the guess is that the model goes on as it did the last time that it wrote this.
        """
        if not self._streak and (echo := self.written[self._echo]):
            return echo[:most]
        length = int(math.log(_WORTH) / math.log(min(max(self._hit_rate, 0.001), 0.999)))
        return self._draft[self._place : self._place + min(max(length, 2 * self._streak, least), most)]

    def follow(self, tokens: Sequence[int]) -> None:
        for token in tokens:
            hit = self._draft[self._place : self._place + 1] == [token]
            self._streak = self._streak + 1 if hit else 0
            self._hit_rate += (hit - self._hit_rate) / _MEMORY
            if hit and self._chances is None:
                self._place += 1
            else:
                self._weigh(token)
            self._remember(token)

    def _remember(self, token: int) -> None:
        self.written.append(token)
        self._echo = slice(0, 0)
        for length in _ECHOES:
            if after := self._endings.get(ending := tuple(self.written[-length:])):
                self._echo = slice(after, after + length + 1)
            self._endings[ending] = len(self.written)

    def _weigh(self, token: int) -> None:
        places = len(self._draft) + 1
        if self._chances is None:
            self._chances = np.zeros((2, places), np.float32)
            self._chances[0, self._place] = 1
        on, off = self._chances
        matches = self._tokens == token
        arriving = np.convolve((1 - _STRAYS) * on + _RETURNS * off, _SKIPS)[: places - 1] + _JUMPS / places
        # A common token is likelier to be written by chance, so it says less about the place.
        straying = (_STRAYS * on + (1 - _RETURNS) * off) * ((np.count_nonzero(matches) + 1) / places)
        on[0], on[1:] = 0, arriving * matches
        off[:] = (1 - _REPLACES) * straying
        off[1:] += _REPLACES * straying[:-1]
        self._chances /= self._chances.sum()
        self._chances[self._chances < 1e-20] = 0  # Or they would sink to subnormal numbers, which are slow.
        self._place = int(np.argmax(on + _RETURNS * off))
        if on[self._place] > _SURE:
            self._chances = None
