"""DeepSeek-OCR, which writes `<|ref|>label<|/ref|><|det|>[[x0, y0, x1, y1]]<|/det|>` before each block's Markdown."""

import dataclasses
import re
from itertools import pairwise

from deployments.core.chat import Sampling
from deployments.core.geometry import place, union
from deployments.core.page_result import PageResult, make_block
from deployments.core.sizing import Sizing
from deployments.inference.engines.engine import Answer
from deployments.inference.models.markdown_answers import to_html
from deployments.inference.models.model import CUT_OFF, MISPLACED, Model
from deployments.results import Box, Label

GROUNDED = "<|grounding|>Convert the document to markdown."
END = "<｜end▁of▁sentence｜>"
# Against loops, its makers allow no run of so many tokens twice within the window, unless it ends in `<td>` or `</td>`.
NGRAM, NGRAM_WINDOW, MAY_REPEAT = 30, 90, (128821, 128822)

_UNITS = (999, 999)
_LABELS: dict[str, Label] = {
    "equation": "Equation",
    "figure": "Figure",
    "footer": "PageFooter",
    "header": "PageHeader",
    "image": "Picture",
    "table": "Table",
    **dict.fromkeys(("title", "sub_title"), "SectionHeader"),
    **dict.fromkeys(("table_caption", "image_caption", "figure_caption", "figure_title"), "Caption"),
    **dict.fromkeys(("table_footnote", "image_footnote"), "Footnote"),
}
_BOX = r"\[" + ", ?".join(["([0-9]{1,4})"] * 4) + r"\]"
_TAG = re.compile(r"<\|ref\|>([^<>]{0,200})<\|/ref\|><\|det\|>([^<>]*)<\|/det\|>")
_MATHS = re.compile(
    r"\\\((?P<inline>(?:(?!\\[()]).)*)\\\)|(?<!\\)\\\[(?P<display>(?:(?!(?<!\\)\\\[|\\\]).)*)\\\]", re.DOTALL
)
_TABLE_REACH = 3  # How many blocks back an empty table may be: its caption and footnote can come between.


def parse_page(answer: Answer, frame: Box) -> PageResult:
    result, text = PageResult(notices=[CUT_OFF] if answer.cut_off else []), answer.text
    for tag, following in pairwise([None, *_TAG.finditer(text), None]):
        if answer.cut_off and not following:
            break
        start, end = tag.end() if tag else 0, following.start() if following else len(text)
        label = _LABELS.get(tag[1], "Text") if tag else "Text"
        boxes = [place([*map(int, box)], _UNITS, frame) for box in re.findall(_BOX, tag[2] if tag else "")]
        if label != "Table" and (table := text.find("<table", start, end)) >= 0:
            end = table if _fill_table(result, answer, table, end) else end
        markup = _html(text[start:end])
        if label == "SectionHeader" and not re.match("<h[1-6]>", markup):
            markup = _html(f"{'#' if tag and tag[1] == 'title' else '##'} {' '.join(text[start:end].split())}")
        if label == "Text" and markup.startswith(("<ul>", "<ol")):
            label = "ListGroup"
        block = make_block(label, union(boxes or [frame]), markup, answer.confidence(tag.start() if tag else 0, end))
        if boxes or block.text:
            result.add(block)
        if block.text and not boxes:
            result.notices.append(MISPLACED)
    return result


def _fill_table(result: PageResult, answer: Answer, start: int, end: int) -> bool:
    """The model often leaves a table's block empty, and writes its HTML under the caption that follows."""
    for index in reversed(range(len(result.blocks))[-_TABLE_REACH:]):
        if (empty := result.blocks[index]).label == "Table" and not empty.html:
            markup = _html(answer.text[start:end])
            result.blocks[index] = make_block("Table", empty.bbox, markup, answer.confidence(start, end))
            return True
    return False


def _html(markdown: str) -> str:
    return to_html(markdown.replace(END, ""), _MATHS)


DEEPSEEK_OCR = Model(
    id="deepseek-ai/DeepSeek-OCR",
    sizing=Sizing(dpi=144, min_pixels=64 * 64, max_pixels=2048 * 2048),
    page_prompt=GROUNDED,
    page_sampling=Sampling(max_tokens=8192, skip_special_tokens=False),
    parse_page=parse_page,
    opening=re.compile(r"<\|ref\|>[^<>]{0,200}<\|/ref\|><\|det\|>\[" + _BOX + r"[^<>]*<\|/det\|>"),
    units=_UNITS,
    vllm_arguments={
        "max_model_len": 8192,
        "enable_prefix_caching": False,
        "logits_processors": ["deployments.inference.engines.ngram_guard:NGramGuard"],
    },
    content_format="string",
    remote_fields={
        "vllm_xargs": {"ngram_size": NGRAM, "window_size": NGRAM_WINDOW, "whitelist_token_ids": [*MAY_REPEAT]}
    },
)
DEEPSEEK_OCR_2 = dataclasses.replace(DEEPSEEK_OCR, id="deepseek-ai/DeepSeek-OCR-2")
