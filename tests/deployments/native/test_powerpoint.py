import io

from PIL import Image
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches

from tests import samples
from tests.deployments.native.files import deck, grey_picture
from tests.playback import div

PLACE = Inches(1), Inches(2), Inches(3), Inches(1)


def test_a_slide_gives_its_title_lists_and_notes(read):
    presentation = deck("Plan", "Next")
    slide = presentation.slides[0]
    body = slide.placeholders[1].text_frame
    body.text = "Build\nWalls\nRoof\nSell"
    for line in body.paragraphs[1:3]:
        line.level = 1
        properties = line._p.pPr
        properties.append(properties.makeelement(properties.tag.replace("pPr", "buAutoNum"), type="arabicPeriod"))
    body.paragraphs[3].runs[0].hyperlink.address = "https://example.com/shop"
    slide.notes_slide.notes_text_frame.text = "Speak slowly."
    first, second = read(presentation, links=True)
    assert first["markdown"] == (
        "# Plan\n\n- Build\n  1. Walls\n  2. Roof\n- [Sell](https://example.com/shop)"
        "\n\n> Speaker notes:\n>\n> Speak slowly."
    )
    assert [block["label"] for block in first["blocks"]] == ["SectionHeader", "ListGroup", "Footnote"]
    assert (second["markdown"], second["width"], second["height"]) == ("# Next", 960, 720)


def test_a_box_in_a_group_that_was_moved_and_stretched_is_where_it_is_shown(read):
    presentation = deck("")
    group = presentation.slides[0].shapes.add_group_shape()
    group.shapes.add_textbox(*PLACE).text = "Grouped"
    group.left, group.width = Inches(2), Inches(6)
    [block] = read(presentation)[0]["blocks"]
    assert (block["text"], block["bbox"]) == ("Grouped", [192, 192, 768, 288])


def test_merged_cells_span(read):
    presentation = deck("")
    table = presentation.slides[0].shapes.add_table(3, 2, *PLACE).table
    table.cell(1, 0).merge(table.cell(2, 1))
    table.cell(0, 0).text, table.cell(0, 1).text, table.cell(1, 0).text = "a", "b", "All"
    assert '<th>b</th></tr><tr><td colspan="2" rowspan="2">All</td>' in read(presentation)[0]["blocks"][0]["html"]


def test_a_hidden_slide_keeps_its_number_and_is_warned_of(read):
    presentation = deck("Secret", "Sales")
    presentation.slides[0].element.set("show", "0")
    assert [(page["markdown"], page["warnings"]) for page in read(presentation)] == [
        ("", ["The slide is hidden, and was left out."]),
        ("# Sales", []),
    ]


def test_only_the_shown_part_of_a_picture_is_read_and_its_text_has_its_box(read):
    both = Image.open(grey_picture(10)).resize((900, 300))
    both.paste(Image.open(grey_picture(20)))
    presentation = deck("")
    presentation.slides[0].shapes.add_picture(io.BytesIO(samples.saved(both)), *PLACE).crop_right = 2 / 3
    [block] = read(presentation)[0]["blocks"]
    assert (block["text"], block["bbox"]) == ("grey 20", [96, 192, 384, 288])


def test_figures_are_named_for_their_slide(read, script):
    script.reset(dict.fromkeys((10, 20), div("", "Image")))
    presentation = deck("", "")
    for grey in (10, 20):
        presentation.slides[1].shapes.add_picture(grey_picture(grey), *PLACE)
    assert read(presentation, pictures=True)[1]["markdown"] == "![Picture](page-2-1.jpg)\n\n![Picture](page-2-2.jpg)"


def test_a_damaged_picture_is_a_warning(read):
    presentation = deck("Plan")
    presentation.slides[0].shapes.add_picture(io.BytesIO(grey_picture(10).getvalue()[:200]), *PLACE)
    [page] = read(presentation)
    assert page["markdown"] == "# Plan"
    assert page["warnings"] == ["A picture could not be read: The PNG image is damaged or cut short."]


def test_a_slide_that_is_only_its_background_is_read(read):
    presentation = deck("")
    slide = presentation.slides[0]
    _, id = slide.part.get_or_add_image_part(grey_picture(10))
    fill = f'<p:bgPr><a:blipFill><a:blip r:embed="{id}"/></a:blipFill></p:bgPr>'
    slide.element.cSld.insert(0, parse_xml(f"<p:bg {nsdecls('p', 'a', 'r')}>{fill}</p:bg>"))
    assert read(presentation)[0]["markdown"] == "grey 10"
