"""Faults to plant in a right reading."""

import random
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from deployments.inference.checks.evidence import is_copied
from deployments.results import Block

_LINE = 60  # The characters that stand for a line, since a reading does not say where its lines end.
_INVENTION = "The committee approved the revised schedule without any further debate."
_DIGIT = re.compile(r"<[^<>]*>|&#?\w+;|([0-9])")
_RUN = re.compile(rf"<[^<>]*>|(?<= )([^<>&]{{{_LINE}}}[^<>& ]* )(?=[^<>]{{{_LINE // 3}}})")


def _spans(pattern: re.Pattern[str], block: Block) -> list[tuple[int, int]]:
    return [found.span() for found in pattern.finditer(block.html) if found[1]]


def _change_a_digit(block: Block, draw: random.Random) -> str:
    start, end = draw.choice(_spans(_DIGIT, block))
    return block.html[:start] + draw.choice("0123456789".replace(block.html[start], "")) + block.html[end:]


def _skip_a_line(block: Block, draw: random.Random) -> str:
    start, end = draw.choice(_spans(_RUN, block))
    return block.html[:start] + block.html[end:]


def _invent(block: Block, draw: random.Random) -> str:
    start, _ = draw.choice(_spans(_RUN, block))
    return f"{block.html[:start]}{_INVENTION} {block.html[start:]}"


class Fault(NamedTuple):
    needs: re.Pattern[str]  # The more often that a block has this, the likelier it is to get the fault.
    plant: Callable[[Block, random.Random], str]


CHANGED_DIGIT = "changed digit"
FAULTS = {
    CHANGED_DIGIT: Fault(_DIGIT, _change_a_digit),
    "skipped line": Fault(_RUN, _skip_a_line),
    "skipped paragraph": Fault(_RUN, lambda *_: ""),
    "added sentence": Fault(_RUN, _invent),
}


def faulty_readings(blocks: list[Block], name: str, count: int, draw: random.Random) -> Iterator[list[Block]]:
    """Each has one fault of that name."""
    needs, plant = FAULTS[name]
    weights = [len(_spans(needs, block)) * is_copied(block) for block in blocks]
    for victim in draw.choices(range(len(blocks)), weights, k=count) if any(weights) else ():
        html = plant(blocks[victim], draw)
        yield [*blocks[:victim], *[blocks[victim].replace(html=html)] * bool(html), *blocks[victim + 1 :]]


def words_of(blocks: list[Block]) -> list[str]:
    return sorted(word for block in blocks for word in block.text.split())
