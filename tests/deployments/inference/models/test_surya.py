"""Surya's path from request to result, with its answers played back."""

import hashlib
import json

from deployments.inference.engines.engine import Answer
from deployments.inference.models.surya import BLOCK, LAYOUT, PAGE, TABLE
from tests.playback import Asked, Endless, div, grey_pdf

LETTER = (612, 792)
REGIONS = [
    {"label": "Section-Header", "bbox": "100 50 600 100", "count": 20},
    {"label": "Image", "bbox": "100 150 400 300", "count": 0},
    {"label": "Table", "bbox": "250 625 750 875", "count": 9000},
]
PATCHED = grey_pdf(200, size=LETTER, patches=[((100, 50, 600, 100), 10), ((250, 625, 750, 875), 30)])
GRID = [
    {"label": "Row", "bbox": "0 0 1000 500"},
    {"label": "Row", "bbox": "0 500 1000 1000"},
    {"label": "Col", "bbox": "0 0 250 1000"},
    {"label": "Col", "bbox": "250 0 1000 1000"},
]


def test_a_page_comes_back_as_blocks_in_its_own_pixels(surya, script):
    heading, footer = div("<h1>Invoice</h1>", "Section-Header", "250 125 500 250"), div("Page 7", "Page-Footer")
    text = heading + footer
    probabilities = [0.5] * len(heading) + [1.0] * len(footer)
    script.reset({200: Answer(text, False, range(1, len(text) + 1), probabilities)})

    assert surya.post(data := grey_pdf(200, size=LETTER)).json() == {
        "model": "datalab-to/surya-ocr-2",
        "page_count": 1,
        "sha256": hashlib.sha256(data).hexdigest(),
        "title": "Invoice",
        "outline": [{"level": 1, "text": "Invoice", "page": 1}],
        "pages": [
            {
                "number": 1,
                "width": 1632,
                "height": 2112,
                "model": "datalab-to/surya-ocr-2",
                "source": "ocr",
                "attachment": None,
                "markdown": "# Invoice",
                "blocks": [
                    {
                        "id": "p1-b1",
                        "level": 1,
                        "label": "SectionHeader",
                        "layer": "body",
                        "bbox": [408, 264, 816, 528],
                        "html": "<h1>Invoice</h1>",
                        "text": "Invoice",
                        "confidence": 0.5,
                    },
                    {
                        "id": "p1-b2",
                        "label": "PageFooter",
                        "layer": "furniture",
                        "bbox": [163, 211, 1468, 422],
                        "html": "Page 7",
                        "text": "Page 7",
                        "confidence": 1,
                    },
                ],
                "notices": [],
                "warnings": [],
                "error": None,
            }
        ],
    }
    assert script.seen("asked") == [Asked(200, PAGE, (1624, 2100), 12288, False)]


def test_dpi_sets_the_size_of_the_page_and_of_the_image(surya, script):
    [page] = surya.pages(grey_pdf(200, size=LETTER), dpi=96)
    assert (page["width"], page["height"]) == (816, 1056)
    assert script.seen("asked")[0].size == (812, 1064)


def test_a_cut_off_answer_keeps_its_finished_blocks_and_warns(surya, script):
    script.reset({200: Answer(div("<p>Whole</p>") + div("<p>Half of a sentence</p>")[:-15], cut_off=True)})
    [page] = surya.pages(grey_pdf(200))
    assert page["markdown"] == "Whole"
    assert "cut off" in page["warnings"][0]


def test_a_page_s_later_prompts_keep_its_place_in_the_engine_s_queue(surya, script):
    script.reset({grey: [Endless("and on "), div("<p>Read</p>")] for grey in (10, 20, 30)})
    surya.pages(grey_pdf(10, 20, 30))

    queue = sorted(script.seen("priority"))
    assert [grey for _, grey in queue] == [10, 10, 20, 20, 30, 30]
    assert len(set(queue)) == 3


def test_block_mode_reads_each_region_but_pictures(surya, script):
    script.reset(
        {200: json.dumps(REGIONS), 10: "```html\n<h2>Sales</h2>\n```", 30: "<table><tr><td>9</td></tr></table>"}
    )
    [page] = surya.pages(PATCHED, mode="block")

    assert [block["label"] for block in page["blocks"]] == ["SectionHeader", "Picture", "Table"]
    assert page["markdown"] == "## Sales\n\n| 9 |\n| --- |"
    assert set(script.seen("asked")) == {
        Asked(200, LAYOUT, (1624, 2100), 3072, True),
        Asked(10, BLOCK, (812, 112), 120, False),
        Asked(30, BLOCK, (812, 532), 8192, False),
    }


def test_a_block_that_fails_or_is_cut_off_says_so_and_spares_the_others(surya, script):
    script.reset({200: json.dumps(REGIONS), 10: Answer("<h2>Sales in</h", cut_off=True), 30: ValueError("no luck")})
    [page] = surya.pages(PATCHED, mode="block")
    assert page["markdown"] == "## Sales in"
    assert page["warnings"] == [
        "Block 1 was cut off at its token limit, so its end is missing.",
        "Block 3 could not be read: no luck",
    ]


def test_a_page_with_no_block_read_is_an_error(surya, script):
    script.reset({200: json.dumps(REGIONS), 10: ValueError("no luck"), 30: ValueError("no luck")})
    assert "no luck" in surya.pages(PATCHED, mode="block")[0]["error"]


def test_layout_mode_asks_for_nothing_but_the_layout(surya, script):
    script.reset({200: json.dumps(REGIONS)})
    [page] = surya.pages(PATCHED, mode="layout")
    assert [(block["bbox"], block["text"]) for block in page["blocks"]][2] == ([408, 1320, 1224, 1848], "")
    assert script.greys_asked() == [200]


def test_table_geometry_is_in_pixels_of_the_page(surya, script):
    script.reset({200: div("<table><tr><td>9</td></tr></table>", "Table", "250 625 750 875"), 30: json.dumps(GRID)})
    table = surya.pages(PATCHED, table_geometry=True)[0]["blocks"][0]["table"]

    assert table["rows"] == [[404, 1316, 1228, 1584], [404, 1584, 1228, 1852]]
    assert table["columns"] == [[404, 1316, 610, 1852], [610, 1316, 1228, 1852]]
    assert len(table["cells"]) == 4
    assert table["cells"][2] == {"row": 1, "column": 0, "bbox": [404, 1584, 610, 1852]}
    assert script.seen("asked")[1] == Asked(30, TABLE, (812, 532), 3072, False)


def test_a_table_whose_geometry_is_not_found_keeps_its_text_and_warns(surya, script):
    script.reset({200: div("<table><tr><td>9</td></tr></table>", "Table", "250 625 750 875"), 30: "sorry"})
    [page] = surya.pages(PATCHED, table_geometry=True)
    assert page["blocks"][0]["text"] == "9"
    assert "geometry" in page["warnings"][0]
