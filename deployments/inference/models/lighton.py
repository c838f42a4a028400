"""LightOnOCR-3, which writes `![label](x0,y0,x1,y1)` before each block's Markdown."""

import dataclasses
import re
from itertools import pairwise

from deployments.core.chat import Sampling
from deployments.core.geometry import place
from deployments.core.page_result import PageResult, make_block
from deployments.core.sizing import Sizing
from deployments.inference.engines.engine import Answer
from deployments.inference.models.markdown_answers import to_html
from deployments.inference.models.model import CUT_OFF, MISPLACED, Model, generated_block
from deployments.markup.sanitize import element
from deployments.results import FIGURES, Box, Label

GROUNDING = "grounding"

_UNITS = (1000, 1000)
_LABELS: dict[str, Label] = {
    "code": "Code",
    "formula": "Equation",
    "list": "ListGroup",
    "table": "Table",
    **dict.fromkeys(("title", "section"), "SectionHeader"),
    **dict.fromkeys(("caption", "figure_title"), "Caption"),
    **dict.fromkeys(("footnote", "page_footnote"), "Footnote"),
    **dict.fromkeys(("header", "page_header"), "PageHeader"),
    **dict.fromkeys(("footer", "page_footer", "page_number"), "PageFooter"),
    **dict.fromkeys(("chart", "figure"), "Figure"),
    **dict.fromkeys(("image", "header_image", "footer_image"), "Picture"),
}
_MARKER = re.compile(r"!\[([a-z_]{1,40})(\+?)\]\(" + ",".join([" ?([0-9]{1,4}) ?"] * 4) + r"\)")
_FENCE = re.compile(r"\A```[\w+#-]*\n|\n```\Z")
# A price or a unit is no formula: a formula hugs its signs, has no digit outside them, closes no bracket that it did
# not open, and stays within its line and its cell.
_MATHS = re.compile(
    r"""`[^`\n]*`
    | (?<!\\)\$\$(?P<display>(?:\\.|[^$\\])+)\$\$
    | (?<![\\$A-Z\d])\$(?![\s/]|[^([$\n]*\))(?P<inline>(?:\\.|(?!</)[^$\\\n])+)(?<!\s)\$(?!\d)
    | \\\$(?=[^$\n]*?(?:\\[a-zA-Z]|[_^]))(?![\s\d])(?P<escaped>(?:\\[^$\n]|(?!</)[^$\\\n])+)(?<!\s)\\\$(?!\d)""",
    re.VERBOSE | re.DOTALL,
)


def parse_page(answer: Answer, frame: Box) -> PageResult:
    result, text = PageResult(notices=[CUT_OFF] if answer.cut_off else []), answer.text
    for marker, following in pairwise([None, *_MARKER.finditer(text), None]):
        if answer.cut_off and not following:
            break
        start, end = marker.end() if marker else 0, following.start() if following else len(text)
        name = marker[1] if marker else "text"
        bbox = place([int(number) for number in marker.groups()[2:]], _UNITS, frame) if marker else frame
        label = _LABELS.get(name, "Text")
        if name == "page_number" and bbox[3] < (frame[1] + frame[3]) / 2:
            label = "PageHeader"
        make = generated_block if label in FIGURES else make_block
        confidence = answer.confidence(marker.start() if marker else 0, end)
        block = make(label, bbox, _html(name, text[start:end].strip()), confidence)
        if marker or block.text:
            result.add(block.replace(resumes=bool(marker and marker[2])))
        if block.text and not marker:
            result.notices.append(MISPLACED)
    return result


def _html(name: str, markdown: str) -> str:
    if not markdown:
        return ""
    if name == "code":
        return element("pre", _FENCE.sub("", markdown))
    if name == "page_number":  # Markdown would take `- 3 -` or `3.` for a list.
        return element("p", markdown)
    if name == "formula" and not re.search(r"(?<!\\)\$", markdown):
        markdown = f"$${markdown}$$"
    if name in ("title", "section") and not markdown.startswith("#"):
        markdown = f"{'#' if name == 'title' else '##'} {' '.join(markdown.split())}"
    # Markdown leaves a table's HTML alone, and so the backslash before a dollar sign in a cell.
    return re.sub(r"(<math.*?</math>)|\\(\$)", r"\1\2", to_html(markdown, _MATHS), flags=re.DOTALL)


LIGHTON_OCR_3 = Model(
    id="lightonai/LightOnOCR-3-0.8B",
    sizing=Sizing(dpi=192, min_pixels=32 * 32, max_pixels=2048 * 2048, long_edge=2048),
    page_prompt=GROUNDING,
    page_sampling=Sampling(max_tokens=12288, temperature=0.1),  # Its makers advise against greedy decoding.
    parse_page=parse_page,
    opening=_MARKER,
    units=_UNITS,
    vllm_arguments={"max_model_len": 18000, "enable_prefix_caching": False},
    template_arguments={"enable_thinking": False},
)
LIGHTON_OCR_3_4B = dataclasses.replace(LIGHTON_OCR_3, id="lightonai/LightOnOCR-3-4B")
