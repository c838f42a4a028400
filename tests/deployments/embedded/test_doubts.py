"""A notice says which number or word to check, and where it is."""

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests import samples

FIRST = "<p>The ships were unloaded on the quay before the winter came.</p>"


def test_a_smudged_number_is_quoted_at_its_place_and_clear_ones_are_not(embedded):
    image, font = Image.new("L", (900, 160), "white"), ImageFont.load_default(32)
    draw = ImageDraw.Draw(image)
    for says in ("Paid 1,250.75 on the quay and 4,360.20 at sea", "Paid 1,250.75 on the quay and 4,570.20 at sea"):
        draw.text((40, 60), says, font=font)
    [page] = embedded.pages(samples.saved(image))
    [notice] = page["notices"]
    start, end = (40 + font.getlength(says[:stop]) for stop in (says.index("4,"), says.index(" at")))
    assert (notice["code"], notice["block_id"]) == ("unsure", page["blocks"][0]["id"])
    assert notice["text"].startswith("4,")
    assert notice["text"] in page["blocks"][0]["text"]
    assert notice["bbox"][::2] == pytest.approx([start, end], abs=16)


@pytest.mark.parametrize("word", ["Москва", "Αθήνα", "القاهرة", "दिल्ली", "חיפה", "¼", "¾"])
def test_a_foreign_word_or_a_fraction_is_read_or_has_a_notice(embedded, printed, word):
    data = printed(f"{FIRST}<p>The crate was marked {word} and sent by rail to the north.</p>", size=(6, 2))
    [page] = embedded.pages(data, text_layer="never")
    assert word in page["markdown"] or any(notice["bbox"] for notice in page["notices"])


def test_clear_print_has_no_notice(embedded, printed):
    [page] = embedded.pages(printed(f"{FIRST}<p>Invoice 20417 of 12/03/2024: 1,480.50</p>", (6, 2)), text_layer="never")
    assert page["notices"] == []
