"""What a font, a style or a bullet adds to the stored letters, in all three formats."""

import pytest

from tests.deployments.native.files import (
    deck,
    edited,
    fill_shape,
    listed,
    paragraph,
    run,
    saved,
    styled,
    word,
    written,
)

SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'


def with_styles(body, **styles):
    document = word(body)
    xml = "".join(f'<w:style w:styleId="{id}">{content}</w:style>' for id, content in styles.items())
    document.styles.element.extend(word(xml).element.body[:-1])
    return document


def in_style(id, runs):
    return f'<w:p><w:pPr><w:pStyle w:val="{id}"/></w:pPr>{runs}</w:p>'


def test_words_symbols_are_as_shown(read):
    signs = '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>'
    emoji = '<w:r><e:symEx xmlns:e="http://schemas.microsoft.com/office/word/2015/wordml/symex" e:char="1F60A"/></w:r>'
    field = '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>SYMBOL 179 \\f "Symbol"</w:instrText>'
    field += '<w:fldChar w:fldCharType="end"/></w:r>'
    [page] = read(word(f"<w:p>{run('40 ')}{styled('m', SYMBOL)}{run('g ')}{signs}{emoji}{field}</w:p>"))
    assert (page["markdown"], page["warnings"]) == ("40 μg ☑☐😊≥", [])


def test_a_sign_of_an_unknown_font_is_warned_of(read):
    [page] = read(word('<w:p><w:r><w:sym w:font="House Signs" w:char="F041"/></w:r></w:p>'))
    assert page["markdown"] == "\ufffd"
    assert "symbol font" in page["warnings"][0]


def test_a_paragraphs_or_a_tables_style_hides_strikes_and_sets_the_font(read):
    rows = f"<w:tr><w:tc>{paragraph('Old')}</w:tc></w:tr>" * 2
    body = in_style("Answer", run("Secret") + styled("Shown", '<w:vanish w:val="0"/>'))
    body += in_style("Void", run("240") + styled(" 195", '<w:rStyle w:val="Void"/>')) + in_style("Greek", run("abg"))
    document = with_styles(
        f'{body}<w:tbl><w:tblPr><w:tblStyle w:val="Void"/></w:tblPr>{rows}</w:tbl>',
        Hidden="<w:rPr><w:vanish/></w:rPr>",
        Answer='<w:basedOn w:val="Hidden"/>',
        Void="<w:rPr><w:strike/><w:b/></w:rPr>",
        Greek=f"<w:rPr>{SYMBOL}</w:rPr>",
    )
    [page] = read(document)
    assert [block["text"] for block in page["blocks"]] == ["Shown", "~~240~~ 195", "αβγ", "~~Old~~\n~~Old~~"]
    assert page["warnings"] == ["Hidden text was left out."]


def test_boxes_that_are_words_bullets_are_kept(read):
    bullet = '<w:numFmt w:val="bullet"/><w:lvlText w:val="{}"/><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr>'
    document = listed(*map(bullet.format, "\uf0fe\uf0a8☒\uf0a7"))
    assert read(document)[0]["markdown"] == "- ☑ Item\n- ☐ Item\n- ☒ Item\n- Item"


@pytest.mark.parametrize(
    ("format", "start", "shown"),
    [
        ("japaneseCounting", 123, "百二十三"),
        ("chineseCountingThousand", 1012, "一千零一十二"),
        ("chineseCounting", 10, "十"),
        ("aiueoFullWidth", 2, "イ"),
        ("russianLower", 3, "в"),
        ("thaiNumbers", 12, "๑๒"),
        ("ordinal", 22, "22nd"),
        ("lowerLetter", 28, "bb"),
        ("bahtText", 4, "4"),
    ],
)
def test_a_list_counts_in_its_own_numerals_or_warns(read, format, start, shown):
    [page] = read(listed(f'<w:start w:val="{start}"/><w:numFmt w:val="{format}"/><w:lvlText w:val="§%1"/>'))
    assert (page["markdown"], bool(page["warnings"])) == (f"- §{shown} Item", shown.isascii() and shown.isdigit())


def test_a_slides_title_symbols_bullets_and_numerals_are_as_shown(read):
    presentation = deck("")
    title, body = presentation.slides[0].placeholders
    fill_shape(
        title,
        '<a:p><a:r><a:rPr b="1"/><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r><a:br/>'
        '<a:r><a:rPr strike="sngStrike"/><a:t>May</a:t></a:r></a:p>',
    )
    fill_shape(
        body,
        '<a:p><a:pPr><a:buFont typeface="Wingdings"/><a:buChar char="þ"/></a:pPr>'
        '<a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>Sow \uf0e0 </a:t></a:r>'
        '<a:r><a:rPr><a:latin typeface="Symbol"/></a:rPr><a:t>m</a:t></a:r></a:p>'
        '<a:p><a:pPr><a:buAutoNum type="circleNumDbPlain"/></a:pPr><a:r><a:t>Reap</a:t></a:r></a:p>',
    )
    assert [block["text"] for block in read(presentation)[0]["blocks"]] == ["10⁶ ~~May~~", "☑ Sow → μ", "① Reap"]


def test_a_slides_text_is_struck_out_by_its_layout(surya):
    presentation = deck("Old plan")
    style = b'<a:lstStyle><a:lvl1pPr><a:defRPr strike="sngStrike"/></a:lvl1pPr></a:lstStyle>'
    layout = "ppt/slideLayouts/slideLayout2.xml"
    data = edited(saved(presentation), layout, lambda xml: xml.replace(b"<a:lstStyle/>", style))
    assert surya.pages(data)[0]["markdown"] == "# <del>Old plan</del>"


def test_cells_are_struck_out_raised_hidden_and_in_symbols(surya):
    def fill(book, sheet):
        looks = {"font_strikeout": True}, {"font_script": 1}, {"font_name": "Symbol"}, {"font_name": "Wingdings"}
        struck, raised, greek, signs = map(book.add_format, looks)
        sheet.write_rich_string("A1", struck, "240", " 195")
        sheet.write_rich_string("A2", "610", raised, "2")
        sheet.write_rich_string("A3", "40 ", greek, "m", "g")
        sheet.write("A4", 55, struck)
        sheet.write("A5", "þ", signs)
        sheet.write_row("A6", ["Secret", 7], book.add_format({"num_format": ";;;"}))
        sheet.conditional_format("A5", {"type": "no_blanks", "format": struck})

    [page] = surya.pages(written(fill))
    assert page["blocks"][1]["text"].splitlines() == ["~~240~~ 195", "610²", "40 μg", "~~55~~", "☑"]
    assert page["warnings"] == [
        "A conditional format strikes out some cells. They are not marked.",
        "Values that their format hides were left out.",
    ]


def test_a_sheets_tick_boxes_stand_in_their_cells(surya):
    def fill(_book, sheet):
        sheet.write_column("A1", ["Lights", "Piano"])
        for row, caption in enumerate(["Booked", "Tuned"]):
            sheet.insert_button(row, 1, {"caption": caption})

    def as_boxes(xml):
        return xml.replace(b'"Button">', b'"Checkbox"><x:Checked>1</x:Checked>', 1).replace(b'"Button"', b'"Checkbox"')

    [page] = surya.pages(edited(written(fill), "xl/drawings/vmlDrawing1.vml", as_boxes))
    assert (page["blocks"][1]["text"], page["warnings"]) == ("Lights\t☑ Booked\nPiano\t☐ Tuned", [])


def test_a_printed_header_keeps_its_words_and_loses_its_codes(surya):
    def fill(_book, sheet):
        sheet.set_header('&R&P+4&C&"Arial,Bold"Quote&"Arial,Regular" &Kff00aafor &S9&S 8 &"Symbol,Regular"m&L&12R&&D')

    assert surya.pages(written(fill))[0]["blocks"][0]["text"] == "R&D Quote for ~~9~~ 8 μ 5"


def test_an_index_that_was_raised_by_hand_is_raised_but_a_whole_line_is_not(read):
    raised = '<w:position w:val="8"/>'
    document = word(
        f"<w:p>{run('610')}{styled('2', raised)}</w:p><w:p>{styled('Room ', raised)}{styled('2', raised)}</w:p>"
    )
    assert [block["text"] for block in read(document)[0]["blocks"]] == ["610²", "Room 2"]
