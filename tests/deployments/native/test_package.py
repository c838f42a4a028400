"""Files that Office opens, though its libraries would not."""

import re

import pytest

from tests.deployments.native.files import (
    deck,
    edited,
    grey_picture,
    paragraph,
    rewritten,
    saved,
    word,
    workbook,
)

DOCX, PPTX, XLSX = saved(word(paragraph("Hello"))), saved(deck("One", "Hello")), saved(workbook(["Hello"]))
OPEN = "vnd.openxmlformats-officedocument"
VARIANTS = {
    "dotx": (DOCX, f"{OPEN}.wordprocessingml.template"),
    "docm": (DOCX, "vnd.ms-word.document.macroEnabled"),
    "dotm": (DOCX, "vnd.ms-word.template.macroEnabledTemplate"),
    "ppsx": (PPTX, f"{OPEN}.presentationml.slideshow"),
    "potx": (PPTX, f"{OPEN}.presentationml.template"),
    "pptm": (PPTX, "vnd.ms-powerpoint.presentation.macroEnabled"),
    "ppsm": (PPTX, "vnd.ms-powerpoint.slideshow.macroEnabled"),
    "potm": (PPTX, "vnd.ms-powerpoint.template.macroEnabled"),
    "xltx": (XLSX, f"{OPEN}.spreadsheetml.template"),
    "xlsm": (XLSX, "vnd.ms-excel.sheet.macroEnabled"),
    "xltm": (XLSX, "vnd.ms-excel.template.macroEnabled"),
}


def without(data, ending):
    return rewritten(data, lambda parts: {name: part for name, part in parts.items() if not name.endswith(ending)})


@pytest.mark.parametrize("suffix", VARIANTS)
def test_templates_shows_and_files_with_macros_are_read(surya, suffix):
    data, kind = VARIANTS[suffix]
    data = edited(data, "[Content_Types].xml", lambda xml: re.sub(rb"vnd[\w.-]+(?=\.main)", kind.encode(), xml))
    assert surya.pages(data)[-1]["markdown"].endswith("Hello")


@pytest.mark.parametrize("data", [DOCX, PPTX, XLSX], ids=["docx", "pptx", "xlsx"])
def test_strict_open_xml_is_read_alike(surya, data):
    def strict(xml):
        xml = re.sub(rb"schemas.openxmlformats.org/(\w+ml|officeDocument)/2006", rb"purl.oclc.org/ooxml/\1", xml)
        return xml.replace(b'w:w="12240"', b'w:w="612pt"')

    assert surya.pages(rewritten(data, lambda parts: {name: strict(part) for name, part in parts.items()})) == (
        surya.pages(data)
    )


def test_a_missing_picture_or_footer_is_a_warning(surya):
    document = word(paragraph("Hello"))
    document.add_picture(grey_picture(10))
    document.sections[0].footer.paragraphs[0].text = "Small print"
    [page] = surya.pages(without(saved(document), (".png", "footer1.xml")))
    assert page["markdown"] == "Hello"
    assert page["warnings"] == [
        "A picture is only linked to, or is missing from the file, and was not read.",
        "The file lacks its part “word/footer1.xml”, which was not read.",
    ]


def test_a_missing_slide_or_sheet_is_a_warning(surya):
    first, second = surya.pages(without(PPTX, "slide1.xml"))
    assert (first["warnings"][0], second["markdown"]) == ("The slide is missing from the file.", "# Hello")
    book = workbook(["Hello"])
    book.create_sheet("Lost")
    [page] = surya.pages(without(saved(book), "sheet2.xml"))
    assert page["warnings"] == ["The file lacks its part “xl/worksheets/sheet2.xml”, which was not read."]


def test_a_part_is_found_whatever_the_case_of_its_name(surya):
    data = edited(XLSX, "xl/_rels/workbook.xml.rels", lambda xml: xml.replace(b"sheet1.xml", b"Sheet1.XML"))
    assert surya.pages(data)[0]["markdown"] == "# Sales\n\nHello"


def test_a_picture_of_no_stated_type_is_read(surya, script):
    document = word()
    document.add_picture(grey_picture(10))
    data = edited(saved(document), "[Content_Types].xml", lambda xml: xml.replace(b'Extension="png"', b'Extension="a"'))
    assert surya.pages(data)[0]["markdown"] == "grey 10"
