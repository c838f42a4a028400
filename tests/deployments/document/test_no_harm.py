"""What holds for any document, in every format."""

import re
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from deployments.document.assembly import assemble
from deployments.export import FORMATS
from deployments.options import Options
from deployments.results import HEADERS_AND_FOOTERS, Document, Notice, Picture
from tests.deployments.document.making import block, chunks, document, footer, header, markdown, page
from tests.rendering import rendered

WORD = re.compile(r"w[a-j]+z")  # Each `@` becomes one that no other place in its document has.
LONG = " ".join("@" * 18)
TABLE = "<table><tr><th>Port<th>Tons" + "<tr><td>@<td>90" * 4
CONTENTS = [
    *(
        ("Text", f"<p>{text}</p>")
        for text in (LONG, f"{LONG}.", f"The {LONG} of", f"<b>@</b> {LONG} <i>@</i>", "@", "12")
    ),
    ("Text", f"<p>@</p><ul><li>@</ul><p>{LONG}</p>"),
    ("Text", f"<p>@ | @<br>| @ * @<br># {LONG} <code>@</code> <math>@</math></p>"),
    ("SectionHeader", "<h2>@ @</h2>"),
    ("SectionHeader", "<h1>2.1 Tides @</h1><p>@</p>"),
    ("ListGroup", f"<ul><li>@<ul><li>@</ul><li>{LONG}</ul>"),
    ("ListGroup", "<ol><li>@<li>@</ol>"),
    ("Code", f"<pre>@\n\n  {LONG}\n@</pre>"),
    ("Code", f"<pre>@\n{LONG}</pre><p>@</p>"),
    *(
        ("Table", TABLE + end)
        for end in ("", "", "<tr>", "<tr><td colspan=2>@", "<tr><td>@<td><hr>", "</table><p>@</p>")
    ),
    ("Table", "<table><tr><td>@<td>35" + f"<tr><td rowspan=2>{LONG}<td>1<tr><td>2"),
    ("Table", f"<table><caption>@</caption><tr><td>@<td>{TABLE}</table></table>{TABLE}"),
    ("Caption", "<p>Table 2 @</p>"),
    ("Footnote", "<p>@ @</p>"),
    ("Picture", "<p>@</p>"),
    ("Picture", "<p></p>"),
]
COLUMNS = [(), ((100, 200), (600, 700)), ((100, 200), (300, 400))]
# What a margin says on page `n`, and whether that is the page's number.
MARGINS = [
    (lambda n: f"{n}", True),
    (lambda n: f"Page {n} of 9", True),
    (lambda n: "Harbour Trust", False),
    (lambda n: f"{10040 + n}", False),
    (lambda n: f"Account {7000 + n}", False),
    (lambda n: f"${249 + n}", False),
    (lambda n: f"0{n}/2024", False),
    (lambda n: f"-{44 + n}%", False),
]
NOTICES = [
    Notice(code="unsure", message="Blurred."),
    Notice(code="missing_text", message="Torn.", bbox=(110, 160, 130, 162)),
]


@st.composite
def documents(draw):
    """With, by label, whether that margin holds the page's number."""
    numbers, pages = count(), []

    def unique(_):
        return "w" + "".join(chr(ord("a") + int(digit)) for digit in str(next(numbers))) + "z"

    top, bottom = draw(st.none() | st.sampled_from(MARGINS)), draw(st.none() | st.sampled_from(MARGINS))
    some_contents = st.sampled_from(draw(st.lists(st.sampled_from(CONTENTS), min_size=1, max_size=4)))
    for number in range(1, draw(st.integers(1, 4)) + 1):
        contents, end = draw(st.lists(some_contents, max_size=3)), draw(st.sampled_from([900, 900, 900, 300]))
        blocks = [header(top[0](number))] if top else []
        for index, (label, html) in enumerate(contents):
            edges = [150 + (end - 150) * place // len(contents) for place in (index, index + 1)]
            made = block(re.sub("@", unique, html), label, box=(100, edges[0], 700, edges[1] - 5))
            picture = Picture(name="a.jpg", url="data:image/jpeg;base64,AA") if label == "Picture" else None
            blocks.append(
                made.replace(picture=picture, columns=draw(st.sampled_from(COLUMNS)) if label == "Table" else ())
            )
        blocks += [footer(bottom[0](number))] if bottom else []
        pages.append(page(number, blocks, notices=draw(st.lists(st.sampled_from(NOTICES), unique=True))))
    options = {"chunk_size": draw(st.integers(50, 400)), "page_markers": draw(st.booleans())}
    options["notices"] = draw(st.sampled_from(["show", "omit"]))
    return document(*pages, **options), {"PageHeader": top and top[1], "PageFooter": bottom and bottom[1]}


def written(made, name):
    return FORMATS[name].write(made, None).decode()


def blocks_of(made):
    return {each.id: (its_page, each) for its_page in made.pages for each in its_page.blocks}


some = settings(max_examples=150)


@some
@given(documents())
def test_a_document_that_is_loaded_from_its_json_exports_the_same(drawn):
    made, _ = drawn
    loaded = Document.model_validate_json(written(made, "json"))
    assert loaded == made
    for name in (name for name, format in FORMATS.items() if not format.needs_source):
        assert written(loaded, name) == written(made, name)


@some
@given(documents())
def test_each_word_is_in_every_format_in_its_block_s_order(drawn):
    made, _ = drawn
    texts = {name: written(made, name) for name in ("text", "html")}
    texts["markdown"] = rendered(markdown(made)).get_text(" ")
    texts["pages"] = " ".join(each.markdown for each in made.pages)
    texts["chunks"] = " ".join(chunk.text for chunk in chunks(made))
    for name, text in texts.items():
        found = list(dict.fromkeys(WORD.findall(text.partition("</title>")[2] or text)))
        for _, each in blocks_of(made).values():
            words = WORD.findall(each.html)
            assert [word for word in found if word in words] == words, name
            if each.label in HEADERS_AND_FOOTERS and each.layer == "body":
                assert each.text in text.replace("\\", ""), name


@some
@given(documents())
def test_only_a_page_s_number_and_a_later_copy_are_left_out(drawn):
    made, holds_number = drawn
    seen = set()
    for _, each in blocks_of(made).values():
        if each.label in HEADERS_AND_FOOTERS and not holds_number[each.label]:
            assert (each.layer == "furniture") == ((each.label, each.text) in seen)
        elif each.label in HEADERS_AND_FOOTERS:
            assert each.layer == "furniture" or len(made.pages) == 1
        else:
            assert each.layer == "body"
        seen.add((each.label, each.text))


@some
@given(documents())
def test_a_join_has_evidence_from_the_pages(drawn):
    made, _ = drawn
    blocks = blocks_of(made)
    order = list(blocks)
    for later_page, later in blocks.values():
        if later.continues and not later.level:
            its_page, earlier = blocks[later.continues]
            between = [blocks[id][1] for id in order[order.index(earlier.id) : order.index(later.id)]]
            assert later_page.number == its_page.number + 1
            assert max(each.bbox[3] for each in its_page.blocks if each.label != "PageFooter") > 800
            assert not any(each.label == "SectionHeader" for each in between)
            assert not any(each.label in HEADERS_AND_FOOTERS for each in later_page.body)
            assert not (earlier.columns and later.columns) or earlier.columns == later.columns


@some
@given(documents())
def test_a_chunk_is_short_enough_and_cites_the_blocks_that_its_words_are_from(drawn):
    made, _ = drawn
    for chunk in chunks(made):
        cited = " ".join(blocks_of(made)[id][1].text for id in chunk.block_ids)
        assert len(chunk.text) <= made.presentation.chunk_size
        assert (
            "<table" in chunk.text or "---" in chunk.text or set(WORD.findall(chunk.text)) <= set(WORD.findall(cited))
        )


def test_a_page_cannot_be_changed_and_assembling_gives_new_ones():
    pages = [page(number, [header("Harbour Trust"), block(LONG)]) for number in (1, 2)]
    before = [each.model_dump_json() for each in pages]
    made = assemble(pages, Options(), model="test", page_count=2)
    assert [each.model_dump_json() for each in pages] == before
    assert [each.blocks[0].layer for each in made.pages] == ["body", "furniture"]
    for name in ("html", "text", "markdown"):
        with pytest.raises(ValidationError, match="frozen"):
            setattr(made.pages[0].blocks[0], name, "")
    with pytest.raises(ValueError, match="no field 'text'"):
        made.pages[0].blocks[0].replace(text="")
    assert all(isinstance(each.blocks, tuple) for each in made.pages)


def test_a_copy_with_other_content_has_other_text_and_markdown():
    copy = block("<p>Old</p>").model_copy(update={"html": "<h1>New</h1>"})
    assert (copy.text, copy.markdown) == ("New", "# New")
