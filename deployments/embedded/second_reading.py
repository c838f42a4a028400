"""A model's numbers, against PP-OCR's reading of the same lines. Either may be wrong, so nothing is changed."""

import math
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from deployments.core.alignment import NUMBER, digits_of
from deployments.core.lines.printed import box_around, part_of
from deployments.core.raster import Raster
from deployments.embedded.ocr.crops import sides
from deployments.embedded.ocr.pp_ocr import PpOcr
from deployments.results import Notice, Page, TextLine

_END_MARGIN = 0.3  # In heights of a line. The recogniser misses a character that touches the edge.
_SMALLEST = 4  # Pixels, for a side of a line.


def second_reading(page: Page, raster: Raster, pp_ocr: PpOcr) -> Iterator[Notice]:
    formulas = {block.id for block in page.blocks if block.label == "Equation"}
    for block_id, of_block in groupby(page.lines or (), lambda line: line.block_id):
        lines = [line for line in of_block if block_id not in formulas and _has_unproved_number(line, raster)]
        readings = [_read(line, raster, pp_ocr) for line in lines]
        differences = [_differences(line.text, reading) for line, reading in zip(lines, readings, strict=True)]
        # A number that was merely put on the wrong line is one that another line has to spare.
        spare = [digits for _, others in differences for digits in others]
        for line, reading, (doubted, _) in zip(lines, readings, differences, strict=True):
            for number in doubted:
                if digits_of(number[0]) in spare:
                    spare.remove(digits_of(number[0]))
                else:
                    yield _notice(number, line, reading)


def _has_unproved_number(line: TextLine, raster: Raster) -> bool:
    return not set(NUMBER.findall(line.text)) <= set(raster.numbers_in(line.bbox))


def _read(line: TextLine, raster: Raster, pp_ocr: PpOcr) -> str:
    corners = np.multiply(line.polygon, np.divide(raster.pixels.size, raster.size))
    if min(sides(corners)) < _SMALLEST:
        return ""
    margin = _END_MARGIN * sides(corners)[1] / math.dist(corners[0], corners[1])
    return pp_ocr.read(raster.pixels.array, part_of(corners, -margin, 1 + margin)).text


def _differences(written: str, read: str) -> tuple[list[re.Match[str]], list[str]]:
    """The written numbers that were not read, and the digits of those that were read and not written.

    Only digits count, since the two often differ on stops and spaces.
    """
    ours, theirs = list(NUMBER.finditer(written)), [digits_of(number) for number in NUMBER.findall(read)]
    digits, doubted, spare = [digits_of(number[0]) for number in ours], [], []
    for kind, a, b, c, d in SequenceMatcher(None, digits, theirs, autojunk=False).get_opcodes():
        if kind != "equal" and "".join(digits[a:b]) != "".join(theirs[c:d]):
            doubted += ours[a:b]
            spare += theirs[c:d]
    return doubted, spare


def _notice(number: re.Match[str], line: TextLine, reading: str) -> Notice:
    first = len("".join(line.text[: number.start()].split()))
    places, half = line.places[first : first + len(number[0])], 0.5 / len(line.places)
    bbox = box_around(part_of(np.array(line.polygon, float), max(min(places) - half, 0), min(max(places) + half, 1)))
    message = f"At {list(bbox)}, the model wrote “{number[0]}”, but a second reading of its line gives “{reading}”."
    return Notice(code="changed_number", message=message, block_id=line.block_id, bbox=bbox, text=number[0])
