"""The lines of print in a part of a page, from its ink alone and in any script.

Letters have upright strokes, which level rules, underlines and shading lack. A line is a ridge of such strokes.
Lengths are in the height of a typical word.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from deployments.core.lines.printed import PrintedLine, PrintedWord
from deployments.results import Box

Grid = NDArray[Any]  # Of bytes.

_EDGE_SHARE, _FAINTEST_EDGE = 0.3, 40  # Of the sharpest edges, and in Sobel's units. Paper grain makes less.
_LETTER_GAP, _SMALLEST, _WIDEST = 5, 5, 60  # In pixels, for finding the height. A frame must count as one word only.
_RULE = 2.2  # An upright stroke as long as this is of no letter.
_CROSSING = 7  # In pixels: the gap that another rule makes in a table's.
_CELL_GAP, _LINE_GAP = 1.1, 2.2  # A wider gap ends a line, in a table and elsewhere.
_WINDOW = 0.7  # Strokes are counted over this height. A taller window would blur two lines into one.
_BODY = 0.15  # Above and below its ridge, a line's letters reach so far.
_RIDGE, _RIDGE_REACH = 0.8, 1.2  # A ridge has this share of the most strokes within that reach, up and down.
_SPARSE = 0.06  # The share of a window that is edges. Dust has less.
_SHORTEST = 0.55  # A line has a stroke as tall as this, which a row of dots lacks.
_THINNEST = 0.25  # Of a ridge.
_SLANTED = 5  # A line as long as this shows its own slope.
_LINE_HEIGHT = 1.35
_NARROWEST_SPACE = 0.12


def ink_lines(grey: Grid, inside: Box, word_count: int, has_cells: bool) -> list[PrintedLine]:
    """Those whose middles are `inside` the box. Knowing how many words they have tells their spaces from other gaps."""
    strokes, ink, height = _print(grey, has_cells)
    if not height:
        return []
    ridges = _ridges(strokes, height, _CELL_GAP if has_cells else _LINE_GAP)
    if not has_cells:  # A letter such as 二 has no upright stroke.
        ridges = cv2.morphologyEx(ridges, cv2.MORPH_CLOSE, np.ones((1, _odd(height))))
    count, labels, boxes, middles = cv2.connectedComponentsWithStats(ridges)
    found, reach = [], round(_BODY * height)
    tall = cv2.erode(cv2.dilate(strokes, np.ones((1, 3))), np.ones((_odd(_SHORTEST * height), 1)), borderValue=0)
    for label in range(1, count):
        (x, y, width, down, area), (middle_x, middle_y) = boxes[label], middles[label]
        is_inside = inside[0] <= middle_x <= inside[2] and inside[1] <= middle_y <= inside[3]
        if not is_inside or area <= _THINNEST * height * width:
            continue
        around = np.s_[max(y - reach, 0) : y + down + reach, x : x + width]
        ridge = (labels[around] == label).view(np.uint8)
        body = cv2.dilate(ridge, np.ones((2 * reach + 1, 1))) & ink[around]
        if len(inked := np.flatnonzero(body.any(axis=0))) > 1 and (ridge & tall[around]).any():
            found.append((x + inked, middle_x, middle_y, _slope(ridge) if width > _SLANTED * height else None))
    if not found:
        return []
    gaps = np.sort(np.concatenate([np.diff(inked) for inked, *_ in found]))[::-1]
    space = max(gaps[min(max(word_count - len(found), 0), len(gaps) - 1)], _NARROWEST_SPACE * height + 1)
    usual = float(np.median([slope for *_, slope in found if slope is not None] or [0]))
    return [_line(inked, (x, y), usual if slope is None else slope, height, space) for inked, x, y, slope in found]


def _print(grey: Grid, has_cells: bool) -> tuple[Grid, Grid, float]:
    """Without any rules: the upright edges and all edges. And the height of a word."""
    across, down = (abs(cv2.Sobel(grey, cv2.CV_16S, *order)) for order in ((1, 0), (0, 1)))
    least = max(_EDGE_SHARE * np.percentile(across[::2, ::2], 99.5), _FAINTEST_EDGE)
    strokes, level = (across > least).view(np.uint8), (down > least).view(np.uint8)
    height = _word_height(strokes)
    # Elsewhere that would only join the stems of Chinese letters, which stand in columns.
    unbroken = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((_CROSSING, 1))) if has_cells else strokes
    if (rules := _runs(unbroken, (_odd(_RULE * height), 1))).any():
        strokes = strokes & ~rules
        height = _word_height(strokes)
    return strokes, strokes | (level & ~rules & ~_runs(level, (1, _odd(_RULE * height)))), height


def _runs(edges: Grid, shape: tuple[int, int]) -> Grid:
    """Those that are straight for so far, and their rims."""
    return cv2.dilate(cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape)), np.ones((3, 3)))


def _word_height(strokes: Grid) -> float:
    blots = cv2.connectedComponentsWithStats(cv2.dilate(strokes, np.ones((1, _LETTER_GAP))))[2][1:]
    blots = blots[blots[:, cv2.CC_STAT_HEIGHT] >= _SMALLEST]
    heights = np.repeat(blots[:, cv2.CC_STAT_HEIGHT], np.minimum(blots[:, cv2.CC_STAT_WIDTH], _WIDEST))
    return float(np.percentile(heights, 60)) if len(heights) else 0


def _ridges(strokes: Grid, height: float, gap: float) -> Grid:
    across, down = _odd(gap * height), _odd(_WINDOW * height)
    density = cv2.blur(strokes * np.uint8(255), (across, down), borderType=cv2.BORDER_CONSTANT)
    most = cv2.dilate(density, np.ones((_odd(_RIDGE_REACH * height), 1)))
    return np.asarray((density >= cv2.convertScaleAbs(most, alpha=_RIDGE)) & (density > _SPARSE * 255)).view(np.uint8)


def _slope(ridge: Grid) -> float:
    moments = cv2.moments(ridge)
    return moments["mu11"] / moments["mu20"]


def _line(inked: NDArray[Any], middle: tuple[float, float], slope: float, height: float, space: float) -> PrintedLine:
    """`inked` are its columns that have a stroke."""
    left, right, half = inked[0], inked[-1] + 1, _LINE_HEIGHT * height / 2
    sides = (left, -half), (right, -half), (right, half), (left, half)
    corners = np.array([(x, middle[1] + slope * (x - middle[0]) + down) for x, down in sides])
    cuts = np.flatnonzero(np.diff(inked) > space)
    starts, ends = ((edges - left) / (right - left) for edges in (inked[[0, *(cuts + 1)]], inked[[*cuts, -1]] + 1))
    return PrintedLine(corners, [PrintedWord("", *word) for word in zip(starts.tolist(), ends.tolist(), strict=True)])


def _odd(length: float) -> int:
    return int(length) // 2 * 2 + 1
