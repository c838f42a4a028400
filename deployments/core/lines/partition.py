"""Cutting a sequence into so many runs, at the least cost."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

_REACH = 40  # Items. No cut is sought further from its expected place, which keeps the time linear.
_SPARE = 6  # Items that a run may have beyond twice its expected count.


def partition(items: Floats, runs: Floats, cost: Callable[[int, Indices, Indices], Floats]) -> tuple[list[int], float]:
    """Where each run ends, and the sum of `cost(run, starts, ends)`. The arrays are the sizes of each, in any units."""
    middles = (np.cumsum(items) - items / 2) / items.sum()
    expected = np.searchsorted(middles, np.cumsum(runs) / runs.sum())
    expected[-1] = len(items)
    best, low, steps = np.zeros(1), 0, []
    for run, (count, cut) in enumerate(zip(np.diff(expected, prepend=0), expected, strict=True)):
        ends = np.arange(max(cut - _REACH, 0), min(cut + _REACH, len(items)) + 1)[:, None]
        starts = (ends - np.arange(max(count - _REACH, 0), count + min(count + _SPARE, _REACH))).clip(
            low, low + len(best) - 1
        )
        totals = np.where(starts <= ends, best[starts - low] + cost(run, np.minimum(starts, ends), ends), np.inf)
        rows, choices = np.arange(len(ends)), totals.argmin(axis=1)
        best, low = totals[rows, choices], int(ends[0, 0])
        steps.append((low, starts[rows, choices]))
    cuts = [len(items)]
    for first, chosen in reversed(steps[1:]):
        cuts.append(int(chosen[cuts[-1] - first]))
    return cuts[::-1], float(best[-1])
