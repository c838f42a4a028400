"""Rectangles as `(x0, y0, x1, y1)`, with y growing downwards."""

from collections.abc import Iterable, Sequence

Box = tuple[int, int, int, int]
Size = tuple[int, int]


def place(box: Sequence[float], units: Size, frame: Box) -> Box:
    """Where `box` lies in `frame`, given that it was measured with the whole frame as `units` wide and high."""
    left, top, right, bottom = frame
    x0, x1 = sorted(left + min(max(x / units[0], 0), 1) * (right - left) for x in box[::2])
    y0, y1 = sorted(top + min(max(y / units[1], 0), 1) * (bottom - top) for y in box[1::2])
    return int(x0), int(y0), int(x1), int(y1)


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
    return area(intersection(a, b)) >= 0.6 * max(area(a), area(b))


def turn(box: Box, size: Size, turns: int) -> Box:
    """Where `box` comes to lie when its page, of `size`, is turned clockwise by so many quarters."""
    for _ in range(turns):
        box, size = (size[1] - box[3], box[0], size[1] - box[1], box[2]), size[::-1]
    return box


def widen(box: Box, margin: int) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
