"""How well the cross-check tells a wrong reading from a right one, given a model's real readings of real files."""

import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from deployments.core.raster import Extras, Raster
from deployments.core.sizing import Sizing
from deployments.inference.checks.cross_check import cross_check
from deployments.inference.checks.evidence import is_copied, sound_words
from deployments.inference.models.catalog import MODELS
from deployments.rasterizer.files import File, open_file
from deployments.results import Block, Document

_FAULTS_A_KIND = 10  # On each page.
_LINE = 60  # The characters that stand for a line, since a reading does not say where its lines end.
_INVENTION = "The committee approved the revised schedule without any further debate."

Planter = Callable[[Block, random.Random], Block | None]  # None takes the block away.


def _change_a_digit(block: Block, draw: random.Random) -> Block:
    digit = draw.choice(list(re.finditer("[0-9]", block.text)))
    other = draw.choice("0123456789".replace(digit[0], ""))
    return _saying(block, block.text[: digit.start()] + other + block.text[digit.end() :])


def _skip_a_line(block: Block, draw: random.Random) -> Block:
    if block.label == "Table" and len(rows := block.text.split("\n")) > 1:
        del rows[draw.choices(range(len(rows)), [len(row) for row in rows])[0]]
        return _saying(block, "\n".join(rows))
    start = draw.randrange(len(block.text) - _LINE)
    return _saying(block, f"{block.text[:start]} {block.text[start + _LINE :]}")


def _invent(block: Block, draw: random.Random) -> Block:
    place = draw.choice([space.start() for space in re.finditer(r"\s|$", block.text)])
    return _saying(block, f"{block.text[:place]} {_INVENTION} {block.text[place:]}")


def _saying(block: Block, text: str) -> Block:
    return block.model_copy(update={"text": text})


# Each with what a block's text must have for it.
_FAULTS: dict[str, tuple[str, Planter]] = {
    "changed number": ("[0-9]", _change_a_digit),
    "skipped line": (f"(?s).{{{2 * _LINE}}}", _skip_a_line),
    "skipped paragraph": (f"(?s).{{{_LINE}}}", lambda *_: None),
    "invented sentence": (r"\w", _invent),
}


def measure(files: Sequence[Path], readings: Path, password: str | None) -> tuple[list[dict[str, Any]], ...]:
    """A row for each page, and one for each kind of fault. Faults are planted in the pages that have no warning."""
    pages, planted, caught = [], Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for path in files:
        document = Document.model_validate_json((readings / f"{path.stem}.json").read_bytes())
        file = open_file(memoryview(path.read_bytes()), password)
        for page in document.pages:
            raster, warnings, cpu_ms = _checked(file, page.number, MODELS[document.model].sizing, [*page.blocks])
            evidence = "own text" if sound_words(raster.words).texts else "ink alone"
            name = f"{path.name}, {page.number}"
            pages.append({"page": name, "evidence": evidence, "cpu_ms": cpu_ms, "warnings": "\n".join(warnings)})
            for fault, blocks in () if warnings else _faulty_readings([*page.blocks], random.Random(name)):
                planted[evidence, fault] += 1
                caught[evidence, fault] += bool(cross_check(blocks, raster))
    faults = [
        {"evidence": key[0], "fault": key[1], "planted": planted[key], "caught": caught[key] / planted[key]}
        for key in sorted(planted)
    ]
    return pages, faults


def _checked(file: File, number: int, sizing: Sizing, blocks: list[Block]) -> tuple[Raster, list[str], float]:
    """Also the CPU time that the check adds, in the rasterizer and in the replica together: the best of five."""
    without, with_check = [], []
    for _ in range(5):
        started = time.process_time()
        _ = file.render(number, sizing).marks
        without.append((drawn := time.process_time()) - started)
        raster = file.render(number, sizing, Extras(words=True))
        _, notices = raster.marks, cross_check(blocks, raster)
        with_check.append(time.process_time() - drawn)
    return raster, [notice.message for notice in notices], 1000 * (min(with_check) - min(without))


def _faulty_readings(blocks: list[Block], draw: random.Random) -> Iterator[tuple[str, list[Block]]]:
    for fault, (needs, plant) in _FAULTS.items():
        fit = [block for block in blocks if is_copied(block) and re.search(needs, block.text)]
        for victim in draw.choices(fit, [len(block.text) for block in fit], k=_FAULTS_A_KIND) if fit else ():
            changed = (plant(block, draw) if block is victim else block for block in blocks)
            if reading := [block for block in changed if block]:
                yield fault, reading
