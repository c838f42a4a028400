"""Parsers for what Surya OCR 2 writes. A cut or garbled answer yields what is whole in it, and a notice."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from deployments.core.geometry import place
from deployments.core.labels import LABELS, UNREAD
from deployments.core.page_result import PageResult, make_block
from deployments.inference.engines.engine import Answer
from deployments.inference.models.model import CUT_OFF, MISPLACED
from deployments.results import Box, Label, Notice

UNITS = (1000, 1000)
OPENING = re.compile(r"""<div\b[^<>]{0,80}?data-bbox=["']""" + " ".join(["([0-9]{1,4})"] * 4) + "[^<>]{0,80}>")

_EDGES = 4  # Of a box.
_FENCE = re.compile(r"\A\s*```[a-zA-Z]*\n|\n```\s*\Z")
_DIV = re.compile(r"<div\b[^<>]*>|</div\s*>")
_ATTRIBUTE = re.compile(r"""\bdata-(label|bbox)=["']([^"']*)""")
_NUMBER = re.compile(r"-?[0-9]{1,9}(?:\.[0-9]+)?")


@dataclass(frozen=True)
class Region:
    label: Label
    bbox: Box
    count: int  # The model's estimate of the tokens in it.
    confidence: float | None


def parse_page(answer: Answer, frame: Box) -> PageResult:
    result = PageResult(notices=[CUT_OFF] if answer.cut_off else [])
    for tag, html, span in _top_level(answer):
        attributes = dict(_ATTRIBUTE.findall(tag))
        label = LABELS.get(attributes.get("label", ""), "Text")
        box = _box(attributes.get("bbox"))
        bbox = place(box, UNITS, frame) if box else frame
        block = make_block(label, bbox, "" if label in UNREAD else html, answer.confidence(*span))
        if box or block.text:
            result.blocks.append(block)
        if block.text and not box:
            result.notices.append(MISPLACED)
    return result


def _top_level(answer: Answer) -> Iterator[tuple[str, str, tuple[int, int]]]:
    """Each outermost div and each stretch between two: its opening tag, its content and its place in the answer."""
    # Blanked, not removed, so that offsets still point at the right tokens.
    text = _FENCE.sub(lambda fence: " " * len(fence[0]), answer.text)
    depth, tag, start = 0, "", 0
    for div in _DIV.finditer(text):
        opens = not div[0].startswith("</")
        if opens and depth == 0:
            if text[start : div.start()].strip():
                yield "", text[start : div.start()], (start, div.start())
            tag, start = div[0], div.start()
        elif not opens and depth == 1:
            yield tag, text[start + len(tag) : div.start()], (start, div.end())
            tag, start = "", div.end()
        depth = max(0, depth + (1 if opens else -1))
    if not answer.cut_off and text[start:].strip():
        yield tag, text[start + len(tag) :], (start, len(text))


def parse_block(answer: Answer) -> str:
    html = _FENCE.sub("", answer.text)
    return re.sub(r"<[^<>]*\Z", "", html) if answer.cut_off else html


def parse_layout(answer: Answer, frame: Box) -> tuple[list[Region], list[Notice]]:
    regions, notices = [], [CUT_OFF] if answer.cut_off else []
    for entry, span in _entries(answer.text):
        if not (box := _box(entry.get("bbox"))):
            notices.append(
                Notice(code="missing_text", message="A block of the layout had no usable box, and is missing.")
            )
            continue
        label, count = LABELS.get(str(entry.get("label")), "Text"), entry.get("count")
        count = max(count, 0) if isinstance(count, int) else 0
        regions.append(Region(label, place(box, UNITS, frame), count, answer.confidence(*span)))
    return regions, notices


def parse_table(answer: Answer) -> tuple[list[list[float]], list[list[float]]]:
    """The rows and the columns, in `UNITS` of the table's image."""
    found = [(entry.get("label"), _box(entry.get("bbox"))) for entry, _ in _entries(answer.text)]
    rows, columns = ([box for label, box in found if box and label == kind] for kind in ("Row", "Col"))
    return rows, columns


def _entries(text: str) -> Iterator[tuple[dict[str, Any], tuple[int, int]]]:
    """The objects of a JSON array, taken singly so that the array need not be whole."""
    for match in re.finditer(r"\{[^{}]*\}", text):
        try:
            yield json.loads(match[0]), match.span()
        except (ValueError, RecursionError):
            yield {}, match.span()


def _box(written: object) -> list[float] | None:
    numbers = _NUMBER.findall(str(written))
    return [float(number) for number in numbers] if len(numbers) == _EDGES else None
