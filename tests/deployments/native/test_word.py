from docx.enum.section import WD_SECTION

from tests.deployments.native.files import grey_picture, paragraph, run, word
from tests.playback import div

STORED_BREAK = "<w:r><w:lastRenderedPageBreak/></w:r>"


def markdowns(pages):
    return [page["markdown"] for page in pages]


def test_headings_keep_their_levels_and_text_stays_text(read):
    document = word()
    for level in (1, 3, 8):
        document.add_heading(f"Level {level}", level)
    words = document.add_paragraph("<b>*5*</b> is ")
    for half in ("bo", "ld"):
        words.add_run(half).bold = True
    [page] = read(document)
    assert (page["source"], page["width"], page["height"], page["warnings"]) == ("native", 816, 1056, [])
    assert [(block["label"], block["html"]) for block in page["blocks"]] == [
        ("SectionHeader", "<h1>Level 1</h1>"),
        ("SectionHeader", "<h3>Level 3</h3>"),
        ("SectionHeader", "<h6>Level 8</h6>"),
        ("Text", "<p>&lt;b&gt;*5*&lt;/b&gt; is <b>bold</b></p>"),
    ]


def test_lists_nest_and_go_on_counting_after_a_paragraph(read):
    document = word()
    styles = {"Mix": "List Number", "- 5 eggs": "List Bullet 2", "Bake": "List Number", "Wait.": None}
    for text, style in (styles | {"Serve": "List Number"}).items():
        document.add_paragraph(text, style)
    assert markdowns(read(document)) == ["1. Mix\n   - \\- 5 eggs\n2. Bake\n\nWait.\n\n3. Serve"]


def test_clauses_are_numbered_as_word_shows_them(read):
    def clause(level, text):
        return f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="90"/></w:numPr></w:pPr>{run(text)}</w:p>'

    document = word(clause(0, "Rent") + clause(1, "Amount") + clause(1, "Date") + clause(0, "Term") + clause(1, "End"))
    rules = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{format}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for level, (format, text) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1(%2)")])
    )
    definitions = word(
        f'<w:abstractNum w:abstractNumId="90">{rules}</w:abstractNum>'
        '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
    )
    document.part.numbering_part.element.extend(definitions.element.body[:2])
    assert markdowns(read(document)) == ["- I. Rent\n  - I(a) Amount\n  - I(b) Date\n- II. Term\n  - II(a) End"]


def test_merged_cells_span(read):
    document = word()
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 2)).text = "Top"
    table.cell(1, 0).merge(table.cell(2, 1)).text = "Square"
    table.cell(1, 2).text, table.cell(2, 2).text = "a", "b"
    assert read(document)[0]["blocks"][0]["html"] == (
        '<table><tbody><tr><th colspan="3">Top</th></tr><tr><td colspan="2" rowspan="2">Square</td><td>a</td></tr>'
        "<tr><td>b</td></tr></tbody></table>"
    )


def test_a_footnote_ends_its_page_and_an_endnote_the_document(read):
    marks = '<w:r><w:footnoteReference w:id="7"/></w:r>' + run(" due") + '<w:r><w:endnoteReference w:id="2"/></w:r>'
    document = word(
        f"<w:p>{run('Rent')}{marks}</w:p>{paragraph('More')}<w:p>{STORED_BREAK}{run('Last')}</w:p>",
        footnotes=f'<w:footnote w:id="7">{paragraph("Monthly.")}</w:footnote>',
        endnotes=f'<w:endnote w:id="2">{paragraph("In May.")}</w:endnote>',
    )
    pages = read(document)
    assert markdowns(pages) == [
        "Rent<sup>1</sup> due<sup>i</sup>\n\nMore\n\n<sup>1</sup> Monthly.",
        "Last\n\n<sup>i</sup> In May.",
    ]
    assert [page["blocks"][-1]["label"] for page in pages] == ["Footnote", "Footnote"]


def test_tracked_changes_are_accepted(read):
    words = f"{run('Pay ')}<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>{run('20')}</w:ins>"
    moved = f"<w:moveFrom>{run(' today')}</w:moveFrom>{run(' euros')}<w:moveTo>{run(' today')}</w:moveTo>"
    rows = f"<w:tr><w:tc>{paragraph('Kept')}</w:tc></w:tr>" * 2
    rows += f"<w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('Gone')}</w:tc></w:tr>"
    body = f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{words}</w:p><w:p>{moved}</w:p><w:tbl>{rows}</w:tbl>"
    assert markdowns(read(word(body))) == ["Pay 20 euros today\n\n| Kept |\n| --- |\n| Kept |"]


def test_text_boxes_and_content_controls_are_read_once(read):
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    name = f"<w:sdt><w:sdtContent>{run('Ada')}</w:sdtContent></w:sdt>"
    line = f"<w:p>{run('Name: ')}{name}<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r></w:p>"
    assert markdowns(read(word(f"<w:sdt><w:sdtContent>{line}</w:sdtContent></w:sdt>"))) == ["Name: Ada\n\nBoxed"]


def test_pages_end_at_stored_breaks_and_none_counts_twice(read):
    typed = f'<w:p>{run("One")}<w:r><w:br w:type="page"/></w:r></w:p>'
    document = word(f"{typed}<w:p>{STORED_BREAK}{run('Two ')}{STORED_BREAK}{run('runs on')}</w:p>{paragraph('Three')}")
    document.add_section(WD_SECTION.CONTINUOUS)
    document.add_paragraph("Still three")
    document.add_section(WD_SECTION.NEW_PAGE)
    document.add_paragraph("Four")
    assert markdowns(read(document)) == ["One", "Two runs on", "Three\n\nStill three", "Four"]


def test_a_table_is_cut_where_its_page_ends_and_repeats_a_marked_header(read):
    cells = [run("Name"), run("a"), STORED_BREAK + run("b ") + STORED_BREAK + run("too"), STORED_BREAK + run("c")]
    rows = "".join(f"<w:tr><w:tc><w:p>{cell}</w:p></w:tc></w:tr>" for cell in cells)
    table = f"<w:tbl>{rows}</w:tbl>".replace("<w:tr>", "<w:tr><w:trPr><w:tblHeader/></w:trPr>", 1)
    assert markdowns(read(word(table))) == [f"| Name |\n| --- |\n| {cell} |" for cell in ("a", "b too", "c")]


def test_only_a_table_that_a_page_cuts_is_joined(read):
    def table(*cells):
        return f"<w:tbl>{''.join(f'<w:tr><w:tc><w:p>{cell}</w:p></w:tc></w:tr>' for cell in cells)}</w:tbl>"

    whole, typed_break = table(run("Dues"), run("4")), '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'
    cut, apart = (
        read(word(table(run("Dues"), run("4"), STORED_BREAK + run("5")))),
        read(word(whole + typed_break + whole)),
    )
    assert [pages[1]["blocks"][0].get("continues") for pages in (cut, apart)] == ["p1-b1", None]


def test_headers_and_footers_are_on_every_page_with_its_number(read):
    document = word(f"{paragraph('One')}<w:p>{STORED_BREAK}{run('Two')}</w:p>")
    document.sections[0].header.paragraphs[0].text = "Acme"
    number = word(f'<w:fldSimple w:instr=" PAGE ">{run("9")}</w:fldSimple>').element.body[0]
    document.sections[0].footer.paragraphs[0]._p.append(number)
    pages = read(document)
    assert markdowns(pages) == ["Acme\n\nOne", "Two"]
    assert [(block["label"], block["text"]) for block in pages[1]["blocks"]] == [
        ("PageHeader", "Acme"),
        ("Text", "Two"),
        ("PageFooter", "2"),
    ]


def test_links_and_comments_come_when_asked_for(read):
    def link(url, text):
        begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{at}"/></w:r>' for at in ("begin", "separate", "end"))
        return f'{begin}<w:r><w:instrText>HYPERLINK "{url}"</w:instrText></w:r>{separate}{run(text)}{end}'

    links = link("https://example.com/a(b)", "Terms") + link("javascript:go()", " and") + link("http://:", " more")
    document = word(f"<w:p>{links}</w:p>")
    document.add_comment(document.paragraphs[0].runs, "Too <i>long</i>", author="Ada")
    assert markdowns(read(document)) == ["Terms and more"]
    assert markdowns(read(document, links=True, comments=True)) == [
        "[Terms](https://example.com/a%28b%29) and more\n\n> Comment by Ada: Too \\<i>long\\</i>"
    ]


def test_what_is_not_read_is_warned_of(read):
    diagram = '<w:drawing><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/diagram"/></w:drawing>'
    hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r>"
    [page] = read(word(f"<w:p>{run('So ')}{hidden}<w:r>{diagram}<w:object/></w:r></w:p>"))
    assert page["markdown"] == "So"
    for warning, cause in zip(page["warnings"], ["Hidden", "SmartArt", "embedded object"], strict=True):
        assert cause in warning


def test_a_pictures_text_takes_its_place_and_one_that_fails_harms_nothing_else(read, script):
    script.reset({10: div("<h1>Receipt</h1>", "Section-Header"), 20: ValueError("no good")})
    document = word(paragraph("Before"))
    for grey in (10, 20, 10):
        document.add_picture(grey_picture(grey))
    document.add_paragraph("After")
    [page] = read(document)
    assert (page["markdown"], page["error"]) == ("Before\n\nReceipt\n\nReceipt\n\nAfter", None)
    assert "A picture could not be read: no good" in page["warnings"]
    assert script.greys_asked().count(10) == 1


def test_notes_and_pages_are_numbered_as_their_section_says(read):
    def noted(id):
        return f'<w:p>{run("See")}<w:r><w:footnoteReference w:id="{id}"/></w:r></w:p>'

    preface = '<w:footnotePr><w:numStart w:val="17"/></w:footnotePr><w:pgNumType w:fmt="lowerRoman" w:start="4"/>'
    document = word(
        f"{noted(1)}<w:p><w:pPr><w:sectPr>{preface}</w:sectPr></w:pPr></w:p>{noted(2)}",
        footnotes="".join(f'<w:footnote w:id="{id}">{paragraph("Note")}</w:footnote>' for id in (1, 2)),
    )
    rules = word('<w:footnotePr><w:numFmt w:val="chicago"/><w:numRestart w:val="eachSect"/></w:footnotePr>')
    document.element.body.sectPr.append(rules.element.body[0])
    numbers = "".join(f'<w:fldSimple w:instr="{field}"/>{run(" ")}' for field in ("PAGE", r"PAGE \* ROMAN"))
    document.sections[0].footer.paragraphs[0]._p.extend(word(numbers).element.body[:-1])
    assert [[block["html"] for block in page["blocks"][1:]] for page in read(document)] == [
        ["<p><sup>17</sup> Note</p>", "<p>iv IV</p>"],
        ["<p><sup>*</sup> Note</p>", "<p>5 V</p>"],
    ]
