"""Changed digits, planted in true readings: how many the PDF's own text mends, and `second_reading` finds on scans."""

import random
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from bench import documents
from bench.compare.contenders import Comparison
from bench.faults import CHANGED_DIGIT, faulty_readings, words_of
from bench.true_answers import KnownPage, drawn, known_pages, sample_files
from deployments.core.alignment import NUMBER
from deployments.core.page_result import PageResult
from deployments.embedded.post_pass import PostPassRequest
from deployments.inference.checks.cross_check import cross_check
from deployments.options import Options
from deployments.rasterizer.block_lines import with_lines
from deployments.results import Block

_ON_OWN_TEXT, _ON_A_SCAN = 5, 1  # Faults for each page. A second reading takes seconds.


def compare(rounds: int) -> Iterator[Comparison]:
    """One round only, since nothing here varies."""
    files, kind = sample_files()
    counts = Counter[str]()
    for seed, known in enumerate(known_pages(files)):
        counts += on_own_text(known, random.Random(seed)) + on_a_scan(known, random.Random(seed))
    of = partial(Comparison, unit="numbers", note=kind)
    yield of("digits_mended", [counts["mended"]], [counts["planted"]])
    yield of("right_numbers_kept", [counts["right"] - counts["spoilt"]], [counts["right"]])
    yield of("second_reading_caught", [counts["caught"]], [counts["planted on scans"]])
    yield of("second_reading_alarms", [counts["alarms"]], [counts["right on scans"]])


def _numbers(blocks: list[Block]) -> Counter[str]:
    return Counter(NUMBER.findall(" ".join(block.text for block in blocks)))


def on_own_text(known: KnownPage, draw: random.Random) -> Counter[str]:
    raster, counts = drawn(known.pdf), Counter[str]()
    truth = [*known.on(raster).blocks]
    as_checked = cross_check(PageResult(truth), raster).blocks
    for blocks in truth, *faulty_readings(truth, CHANGED_DIGIT, _ON_OWN_TEXT, draw):
        checked, right = cross_check(PageResult(blocks), raster).blocks, _numbers(truth) & _numbers(blocks)
        counts.update(right=right.total(), spoilt=(right - _numbers(checked)).total())
        if blocks is not truth:
            counts.update(planted=1, mended=words_of(checked) == words_of(as_checked))
    return counts


def on_a_scan(known: KnownPage, draw: random.Random) -> Counter[str]:
    raster, counts = drawn(documents.scanned(known.pdf)), Counter[str]()
    page = known.on(raster)
    for blocks in faulty_readings([*page.blocks], CHANGED_DIGIT, _ON_A_SCAN, draw):
        request = PostPassRequest(*with_lines(page.replace(blocks=blocks), raster), second_reading=True)
        notices = _reader().post_pass(raster, request, Options()).notices
        quoted = Counter(notice.text or "" for notice in notices if notice.code == "changed_number")
        wrong = _numbers(blocks) - _numbers([*page.blocks])
        counts.update({"planted on scans": 1, "right on scans": (_numbers(blocks) - wrong).total()})
        counts.update(caught=bool(quoted & wrong), alarms=(quoted - wrong).total())
    return counts


@cache
def _reader() -> Any:
    from deployments.embedded.page import PageReader  # It loads models.

    return PageReader(threads=2)
