import json
import re

import pytest

from deployments.inference.engines.engine import Answer
from deployments.inference.models.model import CUT_OFF, MISPLACED
from deployments.inference.models.surya_answers import parse_layout, parse_page
from tests.playback import div

FRAME = (0, 0, 1000, 1000)


def parsed(text, cut_off=False):
    reading = parse_page(Answer(text, cut_off), FRAME)
    return [(block.label, block.bbox, block.text) for block in reading.blocks], reading.notices


def test_a_fence_and_inner_divs_make_no_blocks_of_their_own():
    answer = f"```html\n{div(div('a') + div('b'), 'Form', '1 2 3 4')}\n{div('c', 'Code-Block', '5 6 7 8')}\n```"
    assert parsed(answer) == ([("Form", (1, 2, 3, 4), "a\nb"), ("Code", (5, 6, 7, 8), "c")], [])


def test_a_box_is_put_in_order_and_kept_on_the_page():
    assert parsed(div("a", bbox="900 1200 100 -5"))[0] == [("Text", (100, 0, 900, 1000), "a")]


@pytest.mark.parametrize("answer", ["<p>words</p>", div("words", bbox="1 2 3"), "<div>words</div>"])
def test_text_without_a_box_is_kept_with_a_warning(answer):
    assert parsed(answer) == ([("Text", FRAME, "words")], [MISPLACED])


def test_a_finished_answer_that_forgot_its_last_tag_loses_nothing():
    assert parsed(div("words", bbox="1 2 3 4").removesuffix("</div>")) == ([("Text", (1, 2, 3, 4), "words")], [])


def test_wherever_an_answer_is_cut_exactly_its_finished_blocks_are_kept():
    answer = div("<p>one</p>") + div("<table><tr><td>two</td></tr></table>", "Table") + div("three")
    for end in range(len(answer)):
        blocks, warnings = parsed(answer[:end], cut_off=True)
        assert [text for *_, text in blocks] == ["one", "two"][: answer[:end].count("</div>")]
        assert warnings == [CUT_OFF]


def test_a_cut_layout_keeps_its_finished_entries():
    answer = '[{"label": "Equation-Block", "bbox": "1 2 3 4", "count": 50}, {"label": "Text", "bbox": "5 6'
    regions, warnings = parse_layout(Answer(answer, cut_off=True), FRAME)
    assert ([(r.label, r.bbox, r.count) for r in regions], warnings) == ([("Equation", (1, 2, 3, 4), 50)], [CUT_OFF])


def letters(text):
    return re.sub(r"[\W_]", "", text)


def test_real_pages_are_read_whole(model_outputs):
    paths = [*model_outputs.glob("surya2/page_*.html"), *model_outputs.glob("chandra/*.html")]
    assert paths
    for path in paths:
        answer = path.read_text()
        blocks, warnings = parsed(answer)
        boxes = [tuple(map(int, box.split())) for box in re.findall('data-bbox="([^"]*)"', answer)]
        assert ([box for _, box, _ in blocks], warnings) == (boxes, [])
        outside_figures = re.sub('data-label="Figure">.*?</div>', ">", answer, flags=re.DOTALL)
        assert letters("".join(text for *_, text in blocks)) == letters(re.sub(r"<[^>]*>|&\w+;", "", outside_figures))


def test_real_layouts_are_read_whole(model_outputs):
    paths = list(model_outputs.glob("surya2/layout_*.json"))
    assert paths
    for path in paths:
        regions, warnings = parse_layout(Answer(path.read_text()), FRAME)
        assert warnings == []
        assert [(r.label, " ".join(map(str, r.bbox)), r.count) for r in regions] == [
            (entry["label"].replace("-", ""), entry["bbox"], entry["count"]) for entry in json.loads(path.read_text())
        ]
