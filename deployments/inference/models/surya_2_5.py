"""Surya 2.5, which takes Surya OCR 2's page prompt and answers `<|Text|><|x0|><|y0|><|x1|><|y1|><p>words</p>`."""

import dataclasses
import re
from itertools import pairwise

from deployments.core.chat import Sampling
from deployments.core.geometry import place
from deployments.core.labels import LABELS, RAW_LABELS, UNREAD
from deployments.core.page_result import PageResult, make_block
from deployments.inference.engines.engine import Answer
from deployments.inference.models.model import CUT_OFF, MISPLACED
from deployments.inference.models.surya import SURYA
from deployments.inference.models.surya_answers import UNITS
from deployments.results import Box, Label, Page

_LABELS: dict[str, Label] = LABELS | {public: public for public in LABELS.values()}
_OPENING = re.compile(r"<\|([A-Z][A-Za-z-]{0,40})\|>" + r"<\|([0-9]{1,4})\|>" * 4)
_SPECIAL = re.compile(r"<\|[\w-]{1,40}\|>")  # Boxes inside a block, and the end of the answer.
_CELL = re.compile(r"<t[dh]\b[^<>]*>")
_GHOST = re.compile(r"""data-kind=["']?ghost""")


def parse_page(answer: Answer, frame: Box) -> PageResult:
    result = PageResult(notices=[CUT_OFF] if answer.cut_off else [])
    for opening, following in pairwise([None, *_OPENING.finditer(answer.text), None]):
        if answer.cut_off and not following:
            break
        start, end = opening.end() if opening else 0, following.start() if following else len(answer.text)
        label = _LABELS.get(opening[1], "Text") if opening else "Text"
        bbox = place([int(number) for number in opening.groups()[1:]], UNITS, frame) if opening else frame
        html = "" if label in UNREAD else _CELL.sub(_cell, _SPECIAL.sub("", answer.text[start:end]))
        block = make_block(label, bbox, html, answer.confidence(opening.start() if opening else 0, end))
        if opening or block.text:
            result.blocks.append(block)
        if block.text and not opening:
            result.notices.append(MISPLACED)
    return result


def _cell(tag: re.Match[str]) -> str:
    """The model writes out the cells that a span covers, which HTML leaves out."""
    return "" if _GHOST.search(tag[0]) else tag[0].replace("data-rs=", "rowspan=").replace("data-cs=", "colspan=")


def _write_draft(page: Page) -> str:
    parts = []
    for block in page.blocks:
        box = place(block.bbox, (page.width, page.height), (0, 0, *UNITS))
        parts += [f"<|{token}|>" for token in (RAW_LABELS[block.label], *box)]
        parts.append("" if block.label in UNREAD else re.sub("</t[dhr]>", "", block.html))
    return "".join(parts)


SURYA_2_5 = dataclasses.replace(
    SURYA,
    id="datalab-to/surya-ocr-2.5",
    modes=("page", "lines"),
    page_sampling=Sampling(max_tokens=12288, skip_special_tokens=False),
    parse_page=parse_page,
    opening=_OPENING,
    vllm_arguments=SURYA.vllm_arguments | {"speculative_config": None},
    write_draft=_write_draft,
    read_regions=None,
    read_figure=None,
    find_table_geometry=None,
)
