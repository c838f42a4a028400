"""Glyphs that stand for several letters, in a PDF's own text."""

import re

import pymupdf
import pytest

SAYS = "This first definition of the flow is still in the main list, like all similar limits in it."
ARABIC = "قائمة الأسعار والألوان للأعضاء والسلام على الطلاب خلال الاجتماع الأول في كل الحالات"


def test_a_ligature_for_which_the_file_states_one_letter_is_read_whole(embedded, printed):
    """Ghostscript keeps only the last letter."""
    with pymupdf.open(stream=printed(SAYS, size=(9, 2), font="11pt DejaVu Serif")) as pdf:
        [contents], [(font, *_)] = pdf[0].get_contents(), pdf[0].get_fonts()
        pdf.update_stream(contents, re.sub(rb"/ActualText", b"/Other", pdf.xref_stream(contents)))
        table = int(pdf.xref_get_key(font, "ToUnicode")[1].split()[0])
        split = rb"<\1> <\1> <0069> <\2> <\2> <006C>"
        pdf.update_stream(table, re.sub(rb"<(\w+)> <(\w+)> <FB01>", split, pdf.xref_stream(table)))
        data = pdf.tobytes()
    assert "deinition" in pymupdf.open(stream=data)[0].get_text()
    [page] = embedded.pages(data)
    assert (page["markdown"], page["model"]) == (SAYS, "PyMuPDF")


@pytest.mark.parametrize("font", ["Noto Naskh Arabic", "Noto Sans Arabic", "DejaVu Sans"])
def test_the_letters_around_lam_alef_keep_their_order(embedded, printed, font):
    [page] = embedded.pages(printed(f"<p dir=rtl>{ARABIC}</p>", size=(9, 2), font=f"12pt {font}", language="ar"))
    assert page["blocks"][0]["text"] == ARABIC
