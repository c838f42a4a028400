"""Rectangles as `(x0, y0, x1, y1)`, with y growing downwards. A rotation counts quarter turns clockwise."""

from collections.abc import Iterable, Sequence

from deployments.results import Box

Size = tuple[int, int]

_SAME_PLACE = 0.6  # Two readers' boxes for one block overlap by at least this share of the larger.


def place(box: Sequence[float], units: Size, frame: Box) -> Box:
    """Scales `box` into `frame`. `units` is the frame's width and height in the box's own coordinates."""
    left, top, right, bottom = frame
    x0, x1 = sorted(left + _share(x, units[0]) * (right - left) for x in box[::2])
    y0, y1 = sorted(top + _share(y, units[1]) * (bottom - top) for y in box[1::2])
    return int(x0), int(y0), int(x1), int(y1)


def _share(part: float, whole: int) -> float:
    return min(max(part / whole, 0), 1)


def union(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def intersection(a: Box, b: Box) -> Box | None:
    x0, y0, x1, y1 = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None


def area(box: Box | None) -> int:
    return (box[2] - box[0]) * (box[3] - box[1]) if box else 0


def coincide(a: Box, b: Box) -> bool:
    """Whether two boxes mark much the same place."""
    return area(intersection(a, b)) >= _SAME_PLACE * max(area(a), area(b))


def rotate(box: Box, size: Size, rotation: int) -> Box:
    """Where `box` lies once its page, of `size`, has been rotated."""
    width, height = size
    for _ in range(rotation):
        x0, y0, x1, y1 = box
        box = height - y1, x0, height - y0, x1
        width, height = height, width
    return box


def widen(box: Box, margin: int) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
