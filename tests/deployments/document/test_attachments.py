"""Nothing runs on from a mail into its attachment, or from one attachment into the next."""

from deployments.export import FORMATS
from tests.deployments.document.making import (
    PROSE,
    block,
    chunks,
    document,
    footer,
    header,
    heading,
    markdown,
    page,
    table,
)
from tests.rendering import rendered


def mail(*pages):
    return document(*(page(number, blocks, attachment=name) for number, (name, blocks) in enumerate(pages, 1)))


def test_text_and_tables_are_joined_and_headers_left_out_only_within_an_attachment():
    rows = [header("Harbour Trust"), table(("Port", "Ships"), ("Leith", 4), ("Hull", 7))]
    cut, rest = [block(PROSE.removesuffix(" town."))], [block("town, as the minutes of that year record.")]
    for first, second in ((rows, rows), (cut, rest)):
        [*_, joined], [*_, apart] = (mail(("a.pdf", first), (name, second)).pages for name in ("a.pdf", "b.pdf"))
        assert (len(joined.body), bool(joined.body[0].continues)) == (1, True)
        assert (len(apart.body), apart.body[-1].continues) == (len(second), None)


def test_an_attachment_has_chunks_and_sections_of_its_own_and_counts_its_own_pages():
    made = mail(
        (None, [heading("Your invoices"), block("Here they are.")]),
        ("a.pdf", [block("Due in May."), heading("1 Terms"), block("Thirty days."), footer("1")]),
        ("b.pdf", [block("Due in June.")]),
    )
    assert [(chunk.attachment, chunk.headings, chunk.pages) for chunk in chunks(made)] == [
        (None, ["Your invoices"], [1]),
        ("a.pdf", [], [2]),
        ("a.pdf", ["1 Terms"], [2]),
        ("b.pdf", [], [3]),
    ]
    assert (made.title, [(each.text, each.page) for each in made.outline][1:]) == ("Your invoices", [("1 Terms", 2)])
    assert (made.pages[1].blocks[-1].id, made.pages[1].blocks[-1].layer) == ("p2-b4", "furniture")


def test_each_text_format_says_once_where_an_attachment_begins():
    name = "<img src=x> *5* [a](b)\n# c.pdf"
    made = mail((None, [block("Here it is.")]), (name, [block("One.")]), (name, [block("Two.")]))
    html, text = (FORMATS[format].write(made, None).decode() for format in ("html", "text"))
    for shown in (rendered(markdown(made)).get_text(" "), rendered(html.partition("</style>")[2]).get_text(" "), text):
        assert " ".join(shown.split()) == "Here it is. Attachment: <img src=x> *5* [a](b) # c.pdf One. Two."
