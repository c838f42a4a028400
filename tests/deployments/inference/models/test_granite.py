import re
from collections import Counter

import pytest

from deployments.inference.engines.engine import Answer
from deployments.inference.models.granite import parse_page
from deployments.inference.models.model import CUT_OFF, MISPLACED
from deployments.markup.markdown import to_markdown

FRAME = (0, 0, 1000, 2000)


def tag(name, content, top=100):
    return f"<{name}><loc_50><loc_{top}><loc_450><loc_{top + 20}>{content}</{name}>"


def read(text, cut_off=False):
    return parse_page(Answer(f"<doctag>{text}" + ("" if cut_off else "\n</doctag>"), cut_off), FRAME)


@pytest.mark.parametrize(
    ("answer", "label", "markdown"),
    [
        (tag("title", "Tides"), "SectionHeader", "# Tides"),
        (tag("section_header_level_1", "Tides"), "SectionHeader", "## Tides"),
        (tag("text", "<title> & <script> *5*"), "Text", "\\<title> & \\<script> \\*5\\*"),
        (tag("text", "Put <form> in a <group>"), "Text", "Put \\<form> in a \\<group>"),
        (tag("formula", "a < b"), "Equation", "$$a < b$$"),
        (tag("code", "<_Python_>x = 1\n  y"), "Code", "```\nx = 1\n  y\n```"),
        (tag("checkbox_selected", "Paid"), "Form", "☑ Paid"),
        (tag("picture", "<logo>"), "Picture", ""),
        (tag("otsl", "<ecel><ched>B<nl><rhed>1<fcel>2<nl>"), "Table", "|  | B |\n| --- | --- |\n| 1 | 2 |"),
        (f"<ordered_list>{tag('list_item', 'a')}{tag('list_item', 'b')}</ordered_list>", "ListGroup", "1. a\n2. b"),
        (f"<unordered_list>{tag('list_item', '· a')}</unordered_list>", "ListGroup", "- a"),
    ],
)
def test_each_kind_of_element_becomes_a_block(answer, label, markdown):
    reading = read(answer)
    [block] = reading.blocks
    assert (block.label, block.bbox, to_markdown(block.html)) == (label, (100, 400, 900, 480), markdown)
    assert reading.notices == []


def test_otsl_spans_become_html_spans():
    otsl = "<ched>A<lcel><ched>B<nl><ucel><xcel><fcel>c<nl><fcel>d<fcel>e<ucel><nl>"
    assert read(tag("otsl", otsl)).blocks[0].html == (
        '<table><tbody><tr><th colspan="2" rowspan="2">A</th><th>B</th></tr><tr><td rowspan="2">c</td></tr>'
        "<tr><td>d</td><td>e</td></tr></tbody></table>"
    )


@pytest.mark.parametrize(("top", "labels"), [(50, ["Caption", "Table"]), (150, ["Table", "Caption"])])
def test_a_caption_is_read_where_it_is_printed(top, labels):
    reading = read(tag("otsl", "<fcel>a<nl>" + tag("caption", "Table 1", top)))
    assert [block.label for block in reading.blocks] == labels


def test_text_without_a_box_is_kept_with_a_warning():
    reading = read(tag("text", "placed") + "<text>adrift</text>")
    assert ([block.text for block in reading.blocks], reading.notices) == (["placed", "adrift"], [MISPLACED])


def test_wherever_an_answer_is_cut_exactly_its_finished_blocks_are_kept():
    answer = tag("text", "one") + tag("text", "two") + tag("text", "three")
    for end in range(len(answer)):
        reading = read(answer[:end], cut_off=True)
        assert [block.text for block in reading.blocks] == ["one", "two"][: answer[:end].count("</text>")]
        assert reading.notices[0] == CUT_OFF


def test_real_answers_are_read_whole(model_outputs):
    paths = list(model_outputs.glob("doctags/*.dt"))
    assert paths
    for path in paths:
        answer = path.read_text()
        reading = parse_page(Answer(answer), FRAME)
        written = Counter(re.findall(r"\w+", re.sub(r"^Assistant:|<[^<>]*>", " ", answer)))
        texts = (block.text.partition("\n")[2] if block.generated else block.text for block in reading.blocks)
        assert Counter(re.findall(r"\w+", " ".join(texts))) == written, path.name
        assert sum(block.generated for block in reading.blocks) == answer.count("<chart>")
        assert reading.notices == []
        assert [block.label for block in reading.blocks].count("Table") == answer.count("<otsl>")
