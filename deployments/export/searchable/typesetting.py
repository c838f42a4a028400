"""Lines as a PDF's text operators, each word over its print."""

import math
import re
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from deployments.export.searchable.columns import MAX_SHIFT, Baseline, in_columns
from deployments.export.searchable.font import DESCENT, WIDTH, Font, Fonts
from deployments.markup.direction import is_rtl_letter
from deployments.results import TextLine

_LEVEL = 0.2  # In ems: how far a baseline may rise from end to end, and still be one line to Poppler.
_STEPS_TO_AN_EM = 20  # In which a run is placed. Finer ones would only make the file larger.
_MAX_RUN, _PART = 12, 4  # Letters. A longer word, or a line of Chinese, is placed in parts of this size.
_NARROWED = 0.9  # Of their mean, the width of letters that have only one. Few words then push on the next.


class _Run(NamedTuple):
    text: str
    start: float  # In shares of its line's length.
    end: float
    ends_word: bool


def operators(lines: list[TextLine], placing: np.ndarray, fonts: Fonts) -> Iterator[bytes]:
    """`placing` takes a point from the page's pixels to the PDF's coordinates."""
    measured = list(filter(None, map(_measured, lines)))
    font = None
    for (runs, _), line in zip(measured, in_columns([line for _, line in measured]), strict=True):
        if font is not (font := fonts.flat if line.is_tall else fonts.plain):
            yield f"/{font.name} 1 Tf".encode()
        along = _levelled(line)
        ems, up = math.hypot(*along) / line.size, _normal(along) * line.size
        origin = (line.start + line.end - along) / 2 - (1 / 2 - DESCENT) * font.height * up
        matrix = np.array([along / ems, up, origin]) @ placing[:2] + [(0, 0), (0, 0), placing[2]]
        shown = _shown(runs, ems, font, is_upside_down=line.direction[0] < 0)
        yield b"%s Tm %s" % (" ".join(f"{number:.2f}" for number in matrix.flat).encode(), shown)


def _measured(line: TextLine) -> tuple[list[_Run], Baseline] | None:
    """The runs, and the stretch of the line that they fill."""
    top_left, top_right, bottom_right, bottom_left = np.array(line.polygon, float)
    left, along = (top_left + bottom_left) / 2, (top_right - top_left + bottom_right - bottom_left) / 2
    height, runs = abs(_normal(along) @ (top_left - bottom_left)), list(_runs(line))
    if not (along.any() and runs):
        return None
    first, length = runs[0].start, max(runs[-1].end - runs[0].start, 1 / math.hypot(*along))
    runs = [run._replace(start=(run.start - first) / length, end=(run.end - first) / length) for run in runs]
    return runs, Baseline(left + first * along, left + (first + length) * along, max(height, 1))


def _normal(along: np.ndarray) -> np.ndarray:
    """Towards the top of a line's letters."""
    return np.array([along[1], -along[0]]) / (math.hypot(*along) or 1)


def _levelled(line: Baseline) -> np.ndarray:
    """From its start to its end. A line that is askew is turned towards level, if a little is enough."""
    along = line.end - line.start
    levelled = np.where(line.direction, along, along.clip(-_LEVEL * line.size, _LEVEL * line.size))
    return levelled if math.dist(along, levelled) / 2 <= MAX_SHIFT * line.size else along


def _shown(runs: list[_Run], ems: float, font: Font, is_upside_down: bool) -> bytes:
    """Each run is stretched over its letters.

    PDFium sorts runs of different stretch from the page's left, so a line that is upside down has only one.
    """
    widths = [(run.end - run.start) * ems / len(run.text) for run in runs]  # Of a letter, in ems.
    if is_upside_down:
        widths = [_NARROWED * np.average(widths, weights=[len(run.text) for run in runs])] * len(runs)
    parts, pen, reached, percent = list[bytes](), 0.0, 0.0, 0
    for run, width in zip(runs, widths, strict=True):
        if percent != (percent := max(1, round(100 * width / WIDTH))):
            parts.append(b"%s%d Tz[" % (b"]TJ " * bool(parts), percent))
        letter, step = WIDTH * percent / 100, percent / 100 / _STEPS_TO_AN_EM
        start = max(reached, (run.start + run.end) * ems / 2 - letter * len(run.text) / 2)
        steps, text = round((start - pen) / step), run.text + " " * run.ends_word
        parts += [b"%d" % (-steps * 1000 // _STEPS_TO_AN_EM) if steps else b"", font.encode(text)]
        pen += steps * step + letter * len(text)
        reached = pen - letter * run.ends_word if is_upside_down else 0
    return b"".join([*parts, b"]TJ"])


def _runs(line: TextLine) -> Iterator[_Run]:
    """They come from the left, as a PDF holds them whichever way they are read."""
    words = line.text.split()
    count = sum(map(len, words))
    places = np.array(line.places) if len(line.places) == count else (np.arange(count) + 0.5) / count
    half = median(np.abs(np.diff(places))) / 2 if count > 1 else 0.5  # Half a letter's width.
    spans = zip(words, np.split(places, np.cumsum([len(word) for word in words])[:-1]), strict=True)
    ordered = sorted(((_as_shown(word), np.sort(middles)) for word, middles in spans), key=lambda span: span[1][0])
    end = 0.0
    for index, (word, middles) in enumerate(ordered):
        start = max(middles[0] - half, end + half / 2 if index else 0)
        following = ordered[index + 1][1][0] if index + 1 < len(ordered) else math.inf
        before_space = (middles[-1] + following - half) / 2
        end = max(min(middles[-1] + half, before_space, 1), start + half / 2)
        edges = [start, *np.clip((middles[1:] + middles[:-1]) / 2, start, end), end]
        size = len(word) if len(word) <= _MAX_RUN else _PART
        for first in range(0, len(word), size):
            last = min(first + size, len(word))
            yield _Run(word[first:last], edges[first], edges[last], last == len(word) and index + 1 < len(ordered))


def _as_shown(word: str) -> str:
    """Numbers and Latin letters keep their order within a right-to-left word."""
    return "".join(re.findall(r"[\dA-Za-z]+(?:[.,]\d+)*|.", word)[::-1]) if any(map(is_rtl_letter, word)) else word
