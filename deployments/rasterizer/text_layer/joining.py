"""Joining MuPDF's lines where they are parts of one: a column of upright letters, or a line written in pieces."""

from bisect import bisect
from collections.abc import Iterable, Iterator

from deployments.markup.direction import is_rtl_letter, is_unspaced
from deployments.rasterizer.text_layer.glyphs import Glyph, Run, upright_in_column

# In ems:
_COLUMN_STEP = (0.6, 1.3)  # Between the baselines of a column's letters. Level lines of one letter lie further apart.
_COLUMN_DRIFT = 0.7  # Sideways. A stop or a comma stands to the right.
_ASCENT = 0.88  # Of a Chinese or Japanese letter.
_MAX_GAP = 0.4  # Between pieces. It is a space, and well under the narrowest gutter.
_MAX_RTL_GAP = 0.9  # MuPDF breaks a right-to-left line at each change of direction, even across a wide space.
_MAX_OVERLAP = 0.3  # Kerning is less.
_MAX_SHIFT = 0.55  # Between the baselines of raised or lowered text and its line.

_MAX_SIZE_RATIO = 2.1  # Of a line's type to its superscripts'. A larger letter is a drop cap.
_MIN_COLUMN = 3  # Letters.
_MAX_UPRIGHT = 3  # Characters that stand side by side in a column, as the digits of a number do.
_ROW = 6  # Points, for an index of the runs by their baseline.


def join(runs: Iterable[Run]) -> list[Run]:
    """The file's order is kept, by each joined run's first piece."""
    pieces = list(_with_columns(runs))
    order = {id(run): index for index, run in enumerate(pieces)}
    open_runs: dict[tuple[object, int], _Joined] = {}
    joined = []
    for piece in sorted(map(_Joined, pieces), key=lambda piece: piece.start):
        row = int(piece.baseline // _ROW)
        nearby = (open_runs.get((piece.direction, row + step)) for step in (0, 1, -1, 2, -2))
        if before := next((other for other in nearby if other and other.continues_with(piece)), None):
            before.add(piece)
        else:
            joined.append(piece)
        open_runs[piece.direction, row] = before or piece
    return sorted((piece.run for piece in joined), key=lambda run: order[id(run)])


class _Joined:
    def __init__(self, run: Run) -> None:
        letters = run.letters
        largest = max(letters, key=lambda glyph: glyph.size)
        self.run, self.direction = run, (round(run.direction[0], 2), round(run.direction[1], 2))
        self.start, self.end = min(glyph.start for glyph in letters), max(glyph.end for glyph in letters)
        self.baseline, self.size = largest.baseline, largest.size
        self.has_rtl = any(is_rtl_letter(glyph.text[0]) for glyph in letters if not glyph.text.isascii())

    def continues_with(self, other: "_Joined") -> bool:
        (em, larger), gap = sorted((self.size, other.size)), other.start - self.end
        if larger > _MAX_SIZE_RATIO * em or abs(other.baseline - self.baseline) > _MAX_SHIFT * larger:
            return False
        if gap < -_MAX_OVERLAP * em:
            return self._has_room_for(other)
        return gap < (_MAX_RTL_GAP if self.has_rtl or other.has_rtl else _MAX_GAP) * em

    def _has_room_for(self, other: "_Joined") -> bool:
        """Some programs write all the letters of one font first, and leave gaps for those of another."""
        middles = sorted(glyph.middle for glyph in other.run.letters)
        return all(bisect(middles, glyph.start) == bisect(middles, glyph.end) for glyph in self.run.letters)

    def add(self, other: "_Joined") -> None:
        self.run.glyphs += other.run.glyphs
        if other.start < self.end - _MAX_OVERLAP * self.size:
            self.run.glyphs.sort(key=lambda glyph: glyph.middle)
        self.end, self.has_rtl = max(self.end, other.end), self.has_rtl or other.has_rtl
        if other.size > self.size:
            self.baseline, self.size = other.baseline, other.size


def _with_columns(runs: Iterable[Run]) -> Iterator[Run]:
    """Browsers and word processors write vertical text as level letters, one under the other."""
    stack: list[Run] = []
    for run in runs:
        if not (stack and _stands_under(run, stack[-1])):
            yield from _as_column(stack)
            stack = []
        stack.append(run)
    yield from _as_column(stack)


def _stands_under(run: Run, above: Run) -> bool:
    if not all(each.direction == (1, 0) and len(each.glyphs) <= _MAX_UPRIGHT for each in (run, above)):
        return False
    glyph, other = run.letters[0], above.letters[0]
    step, em = glyph.baseline - other.baseline, max(glyph.size, other.size)
    return abs(glyph.start - other.start) < _COLUMN_DRIFT * em and _COLUMN_STEP[0] * em < step < _COLUMN_STEP[1] * em


def _as_column(stack: list[Run]) -> list[Run]:
    wide = [run for run in stack if len(run.letters) == 1 and is_unspaced(run.letters[0].text[0])]
    if len(wide) < _MIN_COLUMN or 2 * len(wide) <= len(stack):
        return stack
    glyphs, model = [], wide[0].letters[0]
    for run in stack:
        first, text = run.letters[0], "".join(glyph.text for glyph in run.letters)
        top = first.baseline - _ASCENT * model.size
        level = Glyph(text, model.start, model.end, first.baseline, model.size, first.font)
        glyphs.append(upright_in_column(level, top, top + model.size))
    return [Run((0, 1), glyphs)]
