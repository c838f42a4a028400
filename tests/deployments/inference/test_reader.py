"""Blank pages, inventions, loops and turned scans, on a prompted model."""

import json

import pytest

from deployments.inference.engines.engine import Answer
from deployments.inference.models.surya import BLOCK, LAYOUT, PAGE
from deployments.inference.prompting import IN_BLOCKS, WARMER
from tests import answers, samples
from tests.playback import Endless, div, grey_pdf

TOP_HALF = grey_pdf(200, inked=(0, 0, 1000, 450))
WANDERING = "".join(answers.surya("Once more", (100, top, 900, top + 40)) for top in range(500, 950, 50))


def test_a_blank_page_costs_no_inference(surya, script):
    [page] = surya.pages(samples.pdf(""))
    assert (page["source"], page["blocks"], page["warnings"], script.seen("asked")) == ("blank", [], [], [])


def test_text_over_white_paper_or_over_itself_is_dropped(surya, script):
    script.reset({200: div("<p>Real</p>") * 2 + answers.surya("Invented", (100, 700, 900, 800))})
    [page] = surya.pages(TOP_HALF)
    assert page["markdown"] == "Real"
    assert "2 block(s) twice or over white paper" in page["warnings"][0]


@pytest.mark.parametrize("loop", [Endless("and on ", start=div("<p>")[:-6]), Endless("", start=WANDERING)])
def test_a_loop_is_stopped_while_it_is_written_and_the_page_is_read_warmer(surya, script, loop):
    script.reset({200: [loop, div("<p>Sound</p>")]})
    [page] = surya.pages(TOP_HALF)
    assert (page["markdown"], page["warnings"], script.seen("aborted")) == ("Sound", [WARMER.message], [200])
    assert [(a.prompt.sampling.temperature, a.prompt.sampling.top_p) for a in script.seen("asked")] == [
        (0, None),
        (0.2, 0.95),
    ]


@pytest.mark.parametrize("loop", [Endless("and on "), Answer("<table>" + "<tr><td>a wide row</td></tr>" * 40, True)])
def test_a_page_that_keeps_looping_is_read_block_by_block(surya, script, loop):
    layout = json.dumps([{"label": "Text", "bbox": "100 100 900 400", "count": 20}])
    script.reset({(200, PAGE): loop, (200, LAYOUT): layout, (200, BLOCK): "<p>Sound</p>"})
    [page] = surya.pages(TOP_HALF)
    assert (page["markdown"], page["warnings"]) == ("Sound", [IN_BLOCKS.message])
    assert [asked.prompt.sampling.temperature for asked in script.seen("asked")] == [0, 0.2, 0.4, 0.6, 0, 0]


def test_a_table_of_equal_rows_is_read_once(surya, script):
    script.reset({200: div("<table>" + "<tr><td>0</td><td>0</td></tr>" * 80 + "</table>", "Table")})
    [page] = surya.pages(TOP_HALF)
    assert (page["markdown"].count("| 0 | 0 |"), page["warnings"], len(script.seen("asked"))) == (80, [], 1)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_turned_scan_is_shown_to_the_model_upright_and_its_boxes_stay_true(surya, script, degrees):
    upright = samples.scan(samples.pdf("The harbour opened in spring", size=(400, 200)), dpi=72)
    turned = upright.rotate(degrees, expand=True)
    script.reset({255: div("<p>The harbour</p>", bbox="25 200 550 350")})
    [block] = surya.pages(samples.saved(turned))[0]["blocks"]

    assert script.seen("asked")[0].size == (392, 196)
    assert (
        turned.crop(block["bbox"]).rotate(-degrees, expand=True).tobytes() == upright.crop((10, 40, 220, 70)).tobytes()
    )


def test_the_text_layer_spares_the_model_only_when_asked_and_only_for_born_digital_pages(surya, script):
    [page] = surya.pages(samples.INVOICE.read_bytes(), text_layer="auto")
    assert (page["source"], page["model"], script.seen("asked")) == ("text_layer", "PyMuPDF", [])
    assert surya.pages(grey_pdf(10), text_layer="auto")[0]["markdown"] == "grey 10"
    assert surya.pages(samples.INVOICE.read_bytes())[0]["source"] == "ocr"
