"""Which way a page's lines run, and which of them run another way than the rest."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from deployments.core.raster import Corners, Line

QUARTER = math.pi / 2
SURE = 0.93  # OCR never reads a line that is upside down with this confidence.

_MIN_SLANT = math.radians(20)  # A warped page's lines stray less. A watermark or a stamp strays more.
_MIN_SLANTED_ASPECT = 2  # OCR's box for a shorter line may lie at any angle.
_PASSAGE_ASPECT = 12  # Length over height, of a line of running text. A turned column heading is shorter.
_MIN_ROWS = 2  # Of a sideways table or passage.


class Group(NamedTuple):
    lines: list[Line]
    angle: float


def angle_of(corners: Corners) -> float:
    across, down = corners[1] - corners[0]
    return math.atan2(down, across)


def reading_angle(lines: list[Line]) -> float:
    """The direction in which most of the well-read text runs, clockwise from level, in radians."""
    sure = [line for line in lines if line.confidence >= SURE and line.text]
    if not sure:
        return 0
    angles = np.repeat([angle_of(line.corners) for line in sure], [len(line.text) for line in sure])
    quarters = np.round(angles / QUARTER)
    quarter = np.bincount(quarters.astype(int) % 4).argmax()
    skews = (angles - quarters * QUARTER)[quarters % 4 == quarter]
    return float(quarter * QUARTER + np.median(skews))


def by_direction(lines: list[Line]) -> tuple[list[Group], list[Line]]:
    """The page's main text, followed by any table or passage that lies sideways on it; and the slanted lines."""
    angle, slanted = reading_angle(lines), list[Line]()
    by_quarter: dict[int, list[Line]] = defaultdict(list)
    for line in lines:
        turn = angle_of(line.corners) - angle
        quarter = round(turn / QUARTER)
        is_slanted = abs(turn - quarter * QUARTER) > _MIN_SLANT and line.length > _MIN_SLANTED_ASPECT * line.height
        (slanted if is_slanted else by_quarter[quarter % 4]).append(line)
    sideways = [Group(turned, angle + quarter * QUARTER) for quarter, turned in by_quarter.items() if quarter]
    sideways = [group for group in sideways if _stands_alone(group)]
    apart = {line for group in sideways for line in group.lines}.union(slanted)
    main = Group([line for line in lines if line not in apart], angle)
    return [group for group in (main, *sideways) if group.lines], slanted


def _stands_alone(group: Group) -> bool:
    """Whether the lines make a table or a passage, and are not just labels within the main text."""
    across = np.array([-math.sin(group.angle), math.cos(group.angle)])
    height = float(np.median([line.height for line in group.lines]))
    places = np.sort([line.corners.mean(axis=0) @ across for line in group.lines])
    rows = np.split(places, np.flatnonzero(np.diff(places) > height / 2) + 1)
    long_lines = sum(line.length > _PASSAGE_ASPECT * line.height for line in group.lines)
    full_rows = sum(len(row) > 1 for row in rows)
    return (full_rows >= _MIN_ROWS and 2 * full_rows >= len(rows)) or long_lines >= _MIN_ROWS
