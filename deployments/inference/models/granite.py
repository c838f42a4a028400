"""Granite-Docling, which answers in DocTags: `<text><loc_x0><loc_y0><loc_x1><loc_y1>words</text>`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean

from deployments.core.chat import Sampling
from deployments.core.geometry import place, union
from deployments.core.page_result import PageResult, make_block
from deployments.core.sizing import Sizing
from deployments.inference.engines.engine import Answer
from deployments.inference.models.granite_draft import write_draft
from deployments.inference.models.model import CUT_OFF, MISPLACED, Model, generated_block
from deployments.markup.sanitize import element
from deployments.markup.tables import TextCell, table_html
from deployments.results import Block, Box, Label

PAGE = "Convert this page to docling."

_UNITS = (500, 500)
_LABELS: dict[str, Label] = {
    "caption": "Caption",
    "chart": "Figure",
    "checkbox_selected": "Form",
    "checkbox_unselected": "Form",
    "code": "Code",
    "document_index": "TableOfContents",
    "footnote": "Footnote",
    "formula": "Equation",
    "list_item": "ListGroup",
    "otsl": "Table",
    "page_footer": "PageFooter",
    "page_header": "PageHeader",
    "picture": "Picture",
    "reference": "Bibliography",
    "smiles": "ChemicalBlock",
    "title": "SectionHeader",
    **{f"section_header_level_{level}": "SectionHeader" for level in range(1, 7)},
}
# An element is known by its box, so a page that merely says `<title>` opens none.
_OPENING = re.compile(r"<(?!loc_)([a-z][a-z_0-9]*)>" + r"<loc_([0-9]{1,4})>" * 4)
_STRUCTURE = re.compile(r"</?(?:doctag|(?:un)?ordered_list|group|inline|form|link_[0-9]+|end_of_utterance)>")
_CELL = re.compile(r"<([feluxcrs](?:cel|hed|row)|nl)>")


@dataclass(frozen=True)
class _Element:
    tag: str
    bbox: Box
    content: str
    confidence: float | None
    list_start: int  # Where the list that holds it opened, or any earlier list.


def parse_page(answer: Answer, frame: Box) -> PageResult:
    result = PageResult(notices=[CUT_OFF] if answer.cut_off else [])
    for (listed, start), run in groupby(_elements(answer, frame), lambda e: (e.tag == "list_item", e.list_start)):
        if listed:
            result.blocks.append(_list(list(run), ordered=answer.text.startswith("<ordered_list>", start)))
            continue
        for item in run:
            make = generated_block if item.tag == "chart" else make_block
            block = make(_LABELS.get(item.tag, "Text"), item.bbox, _html(item), item.confidence)
            if block.text or item.tag in _LABELS:
                result.add(block)
            if block.text and not item.tag:
                result.notices.append(MISPLACED)
    return result


def _elements(answer: Answer, frame: Box) -> Iterator[_Element]:
    text, list_start, done = answer.text, 0, max(answer.text.find("<doctag>"), 0)
    for opening, following in pairwise([*_OPENING.finditer(text), None]):
        assert opening
        for listing in re.finditer("<(?:un)?ordered_list>", text[done : opening.start()]):
            list_start = done + listing.start()
        yield from _unboxed(answer, done, opening.start(), frame)
        limit = following.start() if following else len(text)
        end = text.find(f"</{opening[1]}>", opening.end(), limit)
        if end < 0 and not following and answer.cut_off:
            return
        done = end if end >= 0 else limit
        bbox = place([int(number) for number in opening.groups()[1:]], _UNITS, frame)
        content = text[opening.end() : done] if end >= 0 else _STRUCTURE.sub("", text[opening.end() : done])
        yield _Element(opening[1], bbox, content.strip(), answer.confidence(opening.start(), done), list_start)
    if not answer.cut_off:
        yield from _unboxed(answer, done, len(text), frame)


def _unboxed(answer: Answer, start: int, end: int, frame: Box) -> Iterator[_Element]:
    if words := " ".join(re.sub(r"</?[a-z_0-9]+>", " ", answer.text[start:end]).split()):
        yield _Element("", frame, words, answer.confidence(start, end), start)


def _list(items: list[_Element], ordered: bool) -> Block:
    tag = "ol" if ordered else "ul"
    html = f"<{tag}>{''.join(element('li', item.content) for item in items)}</{tag}>"
    confidences = [item.confidence for item in items if item.confidence is not None]
    return make_block("ListGroup", union(i.bbox for i in items), html, fmean(confidences) if confidences else None)


def _html(item: _Element) -> str:
    if item.tag in ("otsl", "chart", "document_index") and _CELL.search(item.content):
        return table_html(_otsl_rows(item.content))
    if item.tag in ("picture", "chart"):
        return ""
    if item.tag == "formula":
        return element("math", item.content).replace("<math>", '<math display="block">')
    if item.tag == "code":
        return element("pre", re.sub(r"\A<_[^<>]+_>", "", item.content))
    if item.tag.startswith("checkbox_"):
        checked = " checked" if item.tag == "checkbox_selected" else ""
        return f'<p><input type="checkbox"{checked}> {element("span", item.content)}</p>'
    if _LABELS.get(item.tag) == "SectionHeader":
        return element("h1" if item.tag == "title" else f"h{min(int(item.tag[-1]) + 1, 6)}", item.content)
    return element("p", item.content)


def _otsl_rows(otsl: str) -> list[list[TextCell]]:
    """OTSL has a token for every place in the grid. `lcel`, `ucel` and `xcel` extend a cell left, up or both."""
    rows: list[list[TextCell]] = [[]]
    starts: dict[int, TextCell] = {}  # By column, the cells that reach the row above or this one.
    column = 0
    _, *parts = _CELL.split(otsl)
    for token, text in zip(parts[::2], parts[1::2], strict=True):
        if token == "nl":
            rows.append([])
            column = 0
            continue
        if token == "lcel" and rows[-1]:
            rows[-1][-1].colspan += 1
            starts.pop(column, None)
        elif token == "ucel" and column in starts:
            starts[column].rowspan += 1
        elif token != "xcel":
            starts[column] = TextCell(" ".join(text.split()), header=token in ("ched", "rhed", "srow"))
            rows[-1].append(starts[column])
        column += 1
    return rows if rows[-1] else rows[:-1]


GRANITE_DOCLING = Model(
    id="ibm-granite/granite-docling-258M",
    sizing=Sizing(dpi=144, min_pixels=64 * 64, max_pixels=2048 * 2048),
    page_prompt=PAGE,
    page_sampling=Sampling(max_tokens=8192, skip_special_tokens=False),
    parse_page=parse_page,
    opening=_OPENING,
    units=_UNITS,
    write_draft=write_draft,
    vllm_arguments={"max_model_len": 8192},
    dtype_without_bfloat16="float32",
)
