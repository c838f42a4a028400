"""A sound answer with parts lost, repeated or put in still gives safe blocks that lie on the page."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deployments.core.page_result import make_block
from deployments.inference.engines.engine import Answer
from deployments.inference.models import deepseek, granite, surya_2_5, surya_answers
from deployments.results import Block
from tests import answers
from tests.rendering import parse

FRAME, BOX = (10, 20, 640, 480), (100, 200, 900, 400)
HTML = (
    '<h2>Terms</h2><p onclick="x()">If <math>a<b</math>, <a href="x">see</a> <img src="x"><script>x()</script></p>'
    '<ol type="i"><li><b>one</b></li></ol><table><tr><td colspan="2">1</td></tr><tr><td>2<br>3</td></tr></table>'
)
MARKDOWN = "# Terms\n\n> *If* \\(a<b\\), [see](x)\n\n- one\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n"
OTSL = "<otsl><loc_5><loc_5><loc_90><loc_90><ched>a<lcel><nl><fcel>1<ucel><nl></otsl>"
PAGES = {
    surya_answers: answers.div(HTML) + answers.div("<img/>", "Image") + answers.surya("words", BOX),
    surya_2_5: answers.surya_2_5(HTML, BOX) + answers.surya_2_5("<table><tr><td data-cs=2>a", BOX, "Table"),
    deepseek: answers.deepseek(MARKDOWN, BOX) + answers.deepseek("", BOX, "table") + answers.deepseek(HTML, BOX),
    granite: f"<doctag>{answers.granite(HTML, BOX)}{OTSL}<ordered_list><list_item>{'<loc_9>' * 4}a</list_item>",
}
ENTRIES = json.dumps([{"label": label, "bbox": "1 2 300 400", "count": 5} for label in ("Text", "Row", "Col")])
SAFE_TAGS = {
    *("p", "div", "blockquote", "pre", "hr", "br", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "input"),
    *("b", "strong", "i", "em", "u", "del", "s", "sub", "sup", "code", "math"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
SAFE_ATTRIBUTES = {"colspan", "rowspan", "start", "type", "checked", "value", "display"}
QUICK = settings(max_examples=50)


@st.composite
def mangled(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 20))
        piece = draw(st.just(text[start:end]) | st.sampled_from(answers.FRAGMENTS) | st.text(max_size=3))
        text = text[:start] + piece * draw(st.sampled_from([0, 1, 2, 150])) + text[end:]
    return Answer(text, cut_off=draw(st.booleans()))


def lies_on_page(box):
    return FRAME[0] <= box[0] <= box[2] <= FRAME[2] and FRAME[1] <= box[1] <= box[3] <= FRAME[3]


def is_sanitised(html):
    return all(tag.name in SAFE_TAGS and set(tag.attrs) <= SAFE_ATTRIBUTES for tag in parse(html).find_all())


@pytest.mark.parametrize("parser", PAGES, ids=lambda parser: parser.__name__.rpartition(".")[2])
@QUICK
@given(data=st.data())
def test_a_mangled_page_gives_valid_blocks(parser, data):
    for block in parser.parse_page(data.draw(mangled(PAGES[parser])), FRAME).blocks:
        assert Block.model_validate_json(block.model_dump_json()).html == block.html
        assert lies_on_page(block.bbox)
        assert is_sanitised(block.html)


@QUICK
@given(mangled(f"```html\n{HTML}\n```"))
def test_a_mangled_block_is_sanitised(answer):
    assert is_sanitised(make_block("Text", FRAME, surya_answers.parse_block(answer), None).html)


@QUICK
@given(mangled(ENTRIES))
def test_a_mangled_layout_or_table_gives_whole_boxes(answer):
    regions, _ = surya_answers.parse_layout(answer, FRAME)
    assert all(lies_on_page(region.bbox) and region.count >= 0 for region in regions)
    assert all(len(box) == 4 for boxes in surya_answers.parse_table(answer) for box in boxes)


def test_an_entry_that_nests_without_end_is_passed_over():
    regions, warnings = surya_answers.parse_layout(Answer('{"bbox": ' + "[" * 100_000 + "}" + ENTRIES), FRAME)
    assert (len(regions), len(warnings)) == (3, 1)
