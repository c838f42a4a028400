"""What a page draws over its text: strokes that strike it out, and shapes and images that hide it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pymupdf

from deployments.rasterizer.text_layer.glyphs import Direction, Glyph, Run

Rect = tuple[float, float, float, float]

_TEXT = ("fill-text", "stroke-text")
_BOX_ITEMS = range(3, 13)  # The sides and corners of a box. A shape with more may be a frame or a letter.
_MAX_STROKE = 2.5  # Points, in thickness.
_ROW = 4  # Points, for an index of the strokes.
# In ems:
_MIN_COVER = 0.5  # In height. A thinner shape leaves the text legible.
_STRIKE_HEIGHT = (0.13, 0.55)  # Above the baseline. An underline is lower, and an overline higher.
_MAX_OVERSHOOT = 1.5  # Past the text's ends. A rule or a chart's grid that crosses text goes on.


class Drawings:
    def __init__(self, page: pymupdf.Page) -> None:
        self._strokes: list[Rect] = []
        painted = page.get_bboxlog()
        covers = [(order, box) for order, (kind, box) in enumerate(painted) if kind == "fill-image"]
        for path, clip in _paths(page):
            self._strokes += _strokes(path)
            covers += [(path["seqno"], _clipped(box, clip)) for box in _opaque_boxes(path)] if clip else []
        self._covered = _covered_origins(page, painted, covers)

    def covers(self, char: dict[str, Any]) -> bool:
        return bool(self._covered) and _key(char["c"], char["origin"]) in self._covered

    def strike_out(self, runs: list[Run]) -> None:
        """Sets the style of each glyph that has a stroke through it."""
        rows = {direction: self._rows(direction) for direction in {run.direction for run in runs}}
        crossed: dict[tuple[float, float, float], list[Glyph]] = defaultdict(list)
        for run in runs if self._strokes else ():
            letters = run.letters
            top = min(glyph.baseline - _STRIKE_HEIGHT[1] * glyph.size for glyph in letters)
            for row in range(int(top // _ROW), int(max(glyph.baseline for glyph in letters) // _ROW) + 1):
                for stroke in rows[run.direction].get(row, ()):
                    crossed[stroke] += [glyph for glyph in letters if _crosses(stroke, glyph)]
        for (start, end, _), glyphs in crossed.items():
            if any(glyph.text.isalnum() for glyph in glyphs):
                overshoot = max(min(g.start for g in glyphs) - start, end - max(g.end for g in glyphs))
                for glyph in glyphs if overshoot < _MAX_OVERSHOOT * glyphs[0].size else ():
                    glyph.style = "del"

    def _rows(self, direction: Direction) -> dict[int, list[tuple[float, float, float]]]:
        """The strokes that run in this direction, each as its start, its end and its place across."""
        (cos, sin), rows = direction, defaultdict(list)
        for x0, y0, x1, y1 in self._strokes:
            start, end = sorted((x0 * cos + y0 * sin, x1 * cos + y1 * sin))
            top, bottom = y0 * cos - x0 * sin, y1 * cos - x1 * sin
            if abs(bottom - top) <= _MAX_STROKE < end - start:
                rows[int((top + bottom) / 2 // _ROW)].append((start, end, (top + bottom) / 2))
        return rows


def _crosses(stroke: tuple[float, float, float], glyph: Glyph) -> bool:
    start, end, across = stroke
    return start < glyph.middle < end and _STRIKE_HEIGHT[0] < (glyph.baseline - across) / glyph.size < _STRIKE_HEIGHT[1]


def _paths(page: pymupdf.Page) -> Iterator[tuple[dict[str, Any], Rect | None]]:
    """Each path with the box that it is clipped to, or with None if it is blended into what lies under it."""
    clips: list[Rect | None] = [tuple(page.rect * page.derotation_matrix)]
    for item in page.get_cdrawings(extended=True):
        clip = clips[min(item["level"], len(clips) - 1)]
        if item["type"] not in ("clip", "group"):
            yield item, clip
            continue
        del clips[item["level"] + 1 :]
        if item["type"] == "clip":
            clips.append(clip and _clipped(item["scissor"], clip))
        else:
            clips.append(clip if item["blendmode"] == "Normal" and item["opacity"] == 1 else None)


def _clipped(box: Rect, clip: Rect) -> Rect:
    return max(box[0], clip[0]), max(box[1], clip[1]), min(box[2], clip[2]), min(box[3], clip[3])


def _strokes(path: dict[str, Any]) -> list[Rect]:
    """Lines, and boxes thin enough to be lines. A highlighter's stroke is too wide."""
    x0, y0, x1, y1 = path["rect"]
    if (path.get("width") or 0) > _MAX_STROKE:
        return []
    if min(x1 - x0, y1 - y0) <= _MAX_STROKE:
        return [path["rect"]]
    if all(item[0] == "re" for item in path["items"]):
        return [item[1] for item in path["items"]]
    return [(*item[1], *item[2]) for item in path["items"] if item[0] == "l"] if path["type"] == "s" else []


def _opaque_boxes(path: dict[str, Any]) -> list[Rect]:
    items = path["items"]
    if "f" not in path["type"] or path.get("fill_opacity", 1) < 1:
        return []
    if all(item[0] == "re" for item in items):
        is_frame = path.get("even_odd") and len(items) > 1
        return [] if is_frame else [item[1] for item in items]
    return [path["rect"]] if len(items) in _BOX_ITEMS else []


def _covered_origins(
    page: pymupdf.Page, painted: list[tuple[str, Rect]], covers: list[tuple[int, Rect]]
) -> set[tuple[str, int, int]]:
    """The characters that something opaque was later painted over."""
    texts = [(order, *box) for order, (kind, box) in enumerate(painted) if kind in _TEXT]
    covers = [(order, box) for order, box in covers if min(box[2] - box[0], box[3] - box[1]) > _MAX_STROKE]
    if not (texts and covers):
        return set()
    orders, x0, y0, x1, y1 = np.array([(order, *box) for order, box in covers]).T
    over = {
        order: np.flatnonzero((orders > order) & (x0 < right) & (left < x1) & (y0 < bottom) & (top < y1))
        for order, left, top, right, bottom in texts
    }
    if not any(map(len, over.values())):  # As on most pages, which are spared the slow trace.
        return set()
    hidden, shown = set[tuple[str, int, int]](), set[tuple[str, int, int]]()
    for span in page.get_texttrace():
        boxes = [covers[index][1] for index in over.get(span["seqno"], ())]
        boxes = [box for box in boxes if min(box[2] - box[0], box[3] - box[1]) > _MIN_COVER * span["size"]]
        for code, _, origin, (left, top, right, bottom) in span["chars"]:
            x, y = (left + right) / 2, (top + bottom) / 2
            is_hidden = any(box[0] <= x <= box[2] and box[1] <= y <= box[3] for box in boxes)
            (hidden if is_hidden else shown).add(_key(chr(code), origin))
    return hidden - shown


def _key(character: str, origin: tuple[float, float]) -> tuple[str, int, int]:
    return character, round(10 * origin[0]), round(10 * origin[1])
