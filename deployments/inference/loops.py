"""Telling a model that is stuck from a page that repeats itself, while the answer is still being written."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

from deployments.core.geometry import Size, coincide, place
from deployments.inference.models.model import Model
from deployments.results import Box

_PROBE = 400  # Characters at the text's end, whose previous copy gives the length of the repeated unit.
_LONGEST_UNIT = 2000  # Characters. A short unit must also repeat over at least this many.
_MIN_REPEATS = 20  # Of a unit within a line. More than a refrain has.
_MIN_REPEATS_IF_CUT_OFF = 4
_MIN_FALSE_BLOCKS = 3  # One or two may be boxes that are merely misplaced.
_LINE_BREAKS = ("\n", "<tr", "<nl>", "<br", "<li", "<p>")
_LINES_ON_A_PAGE = 120  # So many equal lines or rows cannot all be real.


def repeats_blocks(text: str, model: Model, frame: Box, has_ink: Callable[[Box], bool]) -> bool:
    """Whether blocks keep coming again where they cannot be: over white paper, or over their own earlier copies.

    A sheet of equal labels has ink under each. A loop whose boxes move soon runs out of ink, or of page.
    """
    earlier: dict[str, list[Box]] = defaultdict(list)
    false_blocks = 0
    for opening, following in pairwise(model.opening.finditer(text)):
        box = _place(opening.groups()[-4:], model.units, frame)
        copies = earlier[text[opening.end() : following.start()]]
        if copies and (not has_ink(box) or any(coincide(box, copy) for copy in copies[-_LINES_ON_A_PAGE:])):
            false_blocks += 1
        copies.append(box)
    return false_blocks >= _MIN_FALSE_BLOCKS


@lru_cache(4096)  # A growing answer is looked at again and again.
def _place(numbers: tuple[str, ...], units: Size, frame: Box) -> Box:
    return place([int(number) for number in numbers], units, frame)


def repeats_text(text: str, cut_off: bool = False) -> bool:
    """Whether the text ends by repeating something more often than a table, a dotted line or a refrain would.

    An answer that was `cut_off` at its token limit is suspect already, so fewer repeats will do.
    """
    probe = text[-_PROBE:]
    before = text.rfind(probe, -_PROBE - _LONGEST_UNIT, -1)
    if before < 0 or not probe:
        return False
    unit = text[before + len(probe) :]
    is_line = any(mark in unit * 2 for mark in _LINE_BREAKS)
    times = _LINES_ON_A_PAGE if is_line else max(_MIN_REPEATS, _LONGEST_UNIT // len(unit))
    return text.endswith(unit * (_MIN_REPEATS_IF_CUT_OFF if cut_off else times))
