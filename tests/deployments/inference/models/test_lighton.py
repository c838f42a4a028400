"""These answers are written after its makers' description. None is the real model's."""

import json

import pytest

from deployments.inference.engines.engine import Answer
from deployments.inference.models.lighton import GROUNDING, LIGHTON_OCR_3, parse_page
from deployments.inference.models.model import CUT_OFF, MISPLACED
from tests.answers import lighton
from tests.playback import grey_pdf

FRAME, BOX = (0, 0, 2000, 1000), (100, 600, 400, 700)
CHART = "<table><tr><th>Year</th><th>Ships</th></tr><tr><td>1901</td><td>40</td></tr></table>"


@pytest.fixture(scope="module")
def service(playing_back_in_process):
    with playing_back_in_process("lighton", model=LIGHTON_OCR_3.id, cross_check=False) as service:
        yield service


@pytest.mark.parametrize(
    ("name", "written", "label", "markdown"),
    [
        ("title", "### 2.2 Tides", "SectionHeader", "### 2.2 Tides"),
        ("section", "Tides", "SectionHeader", "## Tides"),
        ("list", "- ebb\n- flood", "ListGroup", "- ebb\n- flood"),
        ("formula", r"h = a \cos t", "Equation", r"$$h = a \cos t$$"),
        ("formula", "$$\nh_1 * h_2\n$$", "Equation", "$$h_1 * h_2$$"),
        ("code", "```sh\necho $a$ *b*\n```", "Code", "```\necho $a$ *b*\n```"),
        ("page_number", "3.", "PageFooter", r"3\."),
        ("header", "Almanac", "PageHeader", "Almanac"),
        ("aside_text", "See over", "Text", "See over"),
        ("a_new_label", "Words", "Text", "Words"),
        ("image", "", "Picture", ""),
    ],
)
def test_labels_and_boxes_become_ours(name, written, label, markdown):
    [block] = parse_page(Answer(lighton(written, BOX, name)), FRAME).blocks
    assert (block.label, block.markdown, block.bbox) == (label, markdown, (200, 600, 800, 700))


@pytest.mark.parametrize(
    ("written", "html"),
    [
        ("If $a_1 < b_1$ holds", "<p>If <math>a_1 &lt; b_1</math> holds</p>"),
        (r"If \$\alpha_1\$ holds", r"<p>If <math>\alpha_1</math> holds</p>"),
        ("From $5 to $10, or $5-$10", "<p>From $5 to $10, or $5-$10</p>"),
        (r"From \$5 to \$10", "<p>From $5 to $10</p>"),
        ("In US$/HK$ terms", "<p>In US$/HK$ terms</p>"),
        ("Sales ($m), costs ($m), 5$/kg or 6$/kg", "<p>Sales ($m), costs ($m), 5$/kg or 6$/kg</p>"),
        ("On $[0, 1)$ only", "<p>On <math>[0, 1)</math> only</p>"),
        ("Set `$a$`", "<p>Set <code>$a$</code></p>"),
        (
            r"<table><tr><td>$5</td><td>6$</td><td>\$7</td><td>$x^2$</td></tr></table>",
            "<table><tbody><tr><td>$5</td><td>6$</td><td>$7</td><td><math>x^2</math></td></tr></tbody></table>",
        ),
    ],
)
def test_prices_are_told_from_maths(written, html):
    assert parse_page(Answer(lighton(written, BOX)), FRAME).blocks[0].html == html


def test_words_with_no_box_and_an_answer_that_is_cut_off_say_so():
    result = parse_page(Answer("Stray\n" + lighton("Whole", BOX) + lighton("Ha", BOX), cut_off=True), FRAME)
    assert ([block.text for block in result.blocks], result.notices) == (["Stray", "Whole"], [CUT_OFF, MISPLACED])


def test_it_is_asked_as_its_makers_ask(service, script):
    script.reset({200: lighton("Words", BOX)})
    [page] = service.pages(grey_pdf(200, size=(300, 600)))
    [asked] = script.seen("asked")
    assert (asked.text, asked.size, asked.prompt.sampling.temperature) == (GROUNDING, (1024, 2048), 0.1)
    assert (page["markdown"], page["notices"]) == ("Words", [])


def test_descriptions_and_estimates_are_told_from_print(service, script):
    figures = lighton("A ferry at its quay", (100, 100, 900, 300), "image") + lighton(
        CHART, (100, 300, 900, 500), "chart"
    )
    script.reset({200: figures + lighton("Words", BOX)})
    [page] = service.pages(grey_pdf(200), lines=True)
    assert [block.get("generated") for block in page["blocks"]] == [True, True, None]
    assert [block["text"] for block in page["blocks"][:2]] == [
        "[The model's description, not printed on the page]\nA ferry at its quay",
        "[The model's estimates, not printed on the page]\nYear\tShips\n1901\t40",
    ]
    assert [line["text"] for line in page["lines"]] == ["Words"]


def test_a_block_that_the_model_says_carries_on_is_joined(service, script):
    first, second = lighton("The ferry calls at", (100, 100, 450, 200)), lighton("Oban.", (550, 100, 900, 400), "text+")
    script.reset({200: first + second + lighton("and apart", (550, 500, 900, 600))})
    [chunk] = map(json.loads, service.post(grey_pdf(200), format="chunks").text.splitlines())
    assert chunk["text"] == "The ferry calls at Oban.\n\nand apart"
