"""Program code: telling it from prose, and keeping its indentation."""

import html
import re
from statistics import median, median_low

import numpy as np

from deployments.embedded.spans import Span, group_rows
from deployments.markup.direction import is_unspaced

_SYNTAX = re.compile(
    r"""[{(\[]$ | ^[}\]] | [)\]"'];$ | ^</?[a-z]  # Brackets that open or close a block.
    | [a-z]\((?!s\)).*\) | [a-z\]]\d*\ [-+*/!<>=:]?=\ | [^\W\d_]_[^\W\d_]  # A call, an assignment or a name.
    | (?<!\S)(?!www)[a-z]{2,}\.(?!com|org|net)[a-z]{2}  # A member, and no web address.
    | ^\$\ [a-z.] | \ --[a-z] | ^(?:\#|//)\ \S*[a-z] | ^"?[a-z_-]+"?:(?:\ |$)  # A command, a comment or a key.
    | ^(?:\#include|import|def|return|SELECT|FROM|WHERE)\ | ^(?:if|for|while|with)\ .*:$ | ^end$""",
    re.VERBOSE,
)
SAME_PITCH = 0.12  # Steps from letter to letter that differ by less than this share are the same.
_MIN_EVEN = 0.85  # The share of a native line's steps. With fewer, it is a sentence that quotes some code.
_MIN_PITCH_LETTERS = 8  # Fewer say little about a font's spacing.
_MAX_PITCH_ERROR = 0.22  # In characters. OCR places monospaced letters this well, and most others stray further.
_BLANK_LINE = 1.6  # In the usual distance between the lines.


def is_monospace(span: Span) -> bool | None:
    """None for a line from OCR that is too short to tell. Chinese and Japanese have a fixed pitch anyway."""
    if not span.font:
        pitch = pitch_of(span)
        return bool(np.std(span.places - pitch * np.array(span.offsets)) < _MAX_PITCH_ERROR * pitch) if pitch else None
    if not span.font.is_monospace or 2 * sum(map(is_unspaced, span.text)) >= len(span.text):
        return False
    steps = np.diff(span.places)[np.diff(span.offsets) == 1]
    return not steps.size or bool(np.isclose(steps, np.median(steps), SAME_PITCH).mean() >= _MIN_EVEN)


def pitch_of(span: Span) -> float | None:
    return np.polyfit(span.offsets, span.places, 1)[0] if len(span.places) >= _MIN_PITCH_LETTERS else None


def has_syntax(line: Span) -> bool:
    return bool(_SYNTAX.search(line.text))


def listing(spans: list[Span]) -> str:
    """As HTML, with each character in the column where it is printed."""
    pitches = [(span.places[-1] - span.places[0]) / (len(span.text) - 1) for span in spans if len(span.places) > 1]
    pitch = max(median(pitches or [spans[0].width]), 1)
    margin = min(span.places[0] for span in spans)
    rows = group_rows(spans)
    steps = np.diff([row[0].middle[1] for row in rows], prepend=rows[0][0].middle[1])
    lines = []
    for row, step in zip(rows, steps, strict=True):
        if step > _BLANK_LINE * median_low(steps[1:].tolist() or [0]):
            lines.append("")
        lines.append(_line(row, margin, pitch))
    code = "\n".join(lines)
    return f"<pre>{html.escape(code)}</pre>"


def _line(row: list[Span], margin: float, pitch: float) -> str:
    line = ""
    for span in row:
        index = 0
        for word in span.text.split():
            step = 1 if span.font else 2  # OCR's places may be a column out, and indents are even.
            column = step * round((span.places[index] - margin) / pitch / step)
            is_wide_gap = not line or column > len(line) + 2
            line += " " * max(column - len(line), 0) if is_wide_gap or span.font else ""
            line += word if line[-1:] in ("", " ") else f" {word}"
            index += len(word)
    return line
