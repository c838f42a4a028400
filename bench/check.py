"""How well the cross-check tells a wrong reading from a right one, given a model's real readings of real files."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.faults import FAULTS, faulty_readings, words_of
from deployments.core.page_result import PageResult
from deployments.core.raster import Extras, Raster
from deployments.core.sizing import Sizing
from deployments.inference.checks.cross_check import cross_check
from deployments.inference.checks.evidence import sound_words
from deployments.inference.models.catalog import MODELS
from deployments.rasterizer.files import File, open_file
from deployments.results import Block, Document

_FAULTS_A_KIND = 10  # On each page.


def measure(files: Sequence[Path], readings: Path, password: str | None) -> tuple[list[dict[str, Any]], ...]:
    """A row for each page, and one for each kind of fault. Faults are planted in the pages that have no warning."""
    pages, counts = [], Counter[tuple[str, str, str]]()
    for path in files:
        document = Document.model_validate_json((readings / f"{path.stem}.json").read_bytes())
        file = open_file(memoryview(path.read_bytes()), password)
        for page in document.pages:
            raster, warnings, cpu_ms = _checked(file, page.number, MODELS[document.model].sizing, [*page.blocks])
            evidence = "own text" if sound_words(raster.words).texts else "ink alone"
            name = f"{path.name}, {page.number}"
            pages.append({"page": name, "evidence": evidence, "cpu_ms": cpu_ms, "warnings": "\n".join(warnings)})
            for fault in () if warnings else FAULTS:
                for blocks in faulty_readings([*page.blocks], fault, _FAULTS_A_KIND, random.Random(name)):
                    result = cross_check(PageResult(blocks), raster)
                    counts[evidence, fault, "planted"] += 1
                    counts[evidence, fault, "caught"] += bool(result.notices)
                    counts[evidence, fault, "mended"] += words_of(result.blocks) == words_of([*page.blocks])
    faults = [
        {"evidence": evidence, "fault": fault}
        | {n: counts[evidence, fault, n] for n in ("planted", "caught", "mended")}
        for evidence, fault in sorted({key[:2] for key in counts})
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
        _, notices = raster.marks, cross_check(PageResult(blocks), raster).notices
        with_check.append(time.process_time() - drawn)
    return raster, [notice.message for notice in notices], 1000 * (min(with_check) - min(without))
