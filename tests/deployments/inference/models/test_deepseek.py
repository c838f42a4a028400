import re
from collections import Counter

from deployments.inference.engines.engine import Answer
from deployments.inference.models.deepseek import END, parse_page
from deployments.inference.models.model import MISPLACED
from deployments.markup.markdown import to_markdown
from tests.answers import deepseek

FRAME = (0, 0, 999, 999)
BOX = (10, 20, 300, 400)


def read(*blocks):
    return parse_page(Answer("".join(blocks) + END), FRAME)


def test_labels_become_ours_and_boxes_are_joined():
    two_boxes = "<|ref|>text<|/ref|><|det|>[[0, 0, 333, 333], [333, 333, 999, 666]]<|/det|>\n- one\n- two\n"
    reading = read(
        deepseek("Report", BOX, "title"), two_boxes, deepseek("", BOX, "image"), deepseek("7", BOX, "footer")
    )
    assert [(block.label, to_markdown(block.html)) for block in reading.blocks] == [
        ("SectionHeader", "# Report"),
        ("ListGroup", "- one\n- two"),
        ("Picture", ""),
        ("PageFooter", "7"),
    ]
    assert (reading.blocks[1].bbox, reading.notices) == ((0, 0, 999, 666), [])


def test_maths_is_kept_letter_for_letter():
    formulas = r"If \(a_1*b_2<c_3*d\) then" + "\n\n" + r"\[x \\[2pt] y\]"
    [block] = read(deepseek(formulas, BOX)).blocks
    assert to_markdown(block.html) == "If $a_1*b_2< c_3*d$ then\n\n" + r"$$x \\[2pt] y$$"


def test_links_and_scripts_on_a_page_stay_text():
    says = "See [this](http://example.com) and <script>alert(1)</script>"
    assert read(deepseek(says, BOX)).blocks[0].text == says


def test_a_table_written_under_its_caption_goes_to_its_own_block():
    caption = deepseek("Table 1\n\n<table><tr><td>9</td></tr></table>", (10, 0, 300, 15), "table_caption")
    reading = read(deepseek("", BOX, "table"), caption)
    assert [(block.label, block.text) for block in reading.blocks] == [("Caption", "Table 1"), ("Table", "9")]


def test_real_answers_are_read_whole(model_outputs):
    paths = list(model_outputs.glob("deepseek/*"))
    assert paths
    for path in paths:
        answer = path.read_text()
        reading = parse_page(Answer(answer), FRAME)
        written = Counter(re.findall(r"\w+", re.sub(r"<\|ref.*?/det\|>|<[^<>]*>", " ", answer)))
        assert Counter(re.findall(r"\w+", " ".join(block.text for block in reading.blocks))) == written
        assert reading.notices == [MISPLACED]  # Both lack their first tag.
        assert sum("<table>" in block.html for block in reading.blocks if block.label == "Table") == answer.count(
            "<table>"
        )
