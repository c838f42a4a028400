from deployments.inference.engines.engine import Answer
from deployments.inference.models.surya_2_5 import parse_page
from tests.answers import surya_2_5

FRAME = (0, 0, 2000, 1000)
BOX = (250, 125, 500, 750)


def test_blocks_have_labels_and_boxes_and_lose_their_special_tokens():
    answer = (
        surya_2_5("<h1>Report</h1>", BOX, "Section-Header")
        + surya_2_5("", BOX, "Picture")
        + surya_2_5("<p>Sign <|box|><|1|><|2|><|3|><|4|>here</p>", BOX)
        + "<|im_end|>"
    )
    reading = parse_page(Answer(answer), FRAME)
    assert [(block.label, block.text) for block in reading.blocks] == [
        ("SectionHeader", "Report"),
        ("Picture", ""),
        ("Text", "Sign here"),
    ]
    assert (reading.blocks[0].bbox, reading.notices) == ((500, 125, 1000, 750), [])


def test_a_compact_table_is_closed_and_its_spans_are_real():
    table = (
        '<table><tr><th data-rs="2">Item<th data-cs="2">Price<th data-kind="ghost">'
        '<tr><td data-kind="ghost"><td>net<td>gross</table>'
    )
    [block] = parse_page(Answer(surya_2_5(table, BOX, "Table")), FRAME).blocks
    assert block.html == (
        '<table><tbody><tr><th rowspan="2">Item</th><th colspan="2">Price</th></tr>'
        "<tr><td>net</td><td>gross</td></tr></tbody></table>"
    )
