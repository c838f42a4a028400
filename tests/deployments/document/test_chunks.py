import hashlib
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import samples
from tests.deployments.document.making import PROSE, block, chunks, document, heading, markdown, page, table
from tests.playback import grey_pdf
from tests.rendering import rendered
from tests.service import sunray


def test_a_chunk_keeps_to_its_section_and_knows_its_headings_and_boxes():
    made = document(
        [heading("1 Ports"), heading("1.1 North"), block(PROSE)], [block(PROSE), heading("2 Ships"), block(PROSE)]
    )
    first, second = chunks(made)
    assert first.text == f"# 1 Ports\n\n## 1.1 North\n\n{PROSE}\n\n{PROSE}"
    assert (first.headings, first.pages, second.headings, second.pages) == (
        ["1 Ports", "1.1 North"],
        [1, 2],
        ["2 Ships"],
        [2],
    )
    assert [(box.page, box.bbox) for box in second.boxes] == [(2, each.bbox) for each in made.pages[1].blocks[1:]]


@pytest.mark.parametrize("spans", [False, True], ids=["in pipes", "in HTML"])
def test_a_long_table_is_cut_between_rows_under_its_header_and_each_piece_cites_its_own_page(spans):
    def part(page):
        made = table(("Port", "Ships"), *((f"berth{page}x{row}", row) for row in range(20)))
        return [
            block(made.html.replace("<td>Port</td><td>Ships</td>", "<th colspan=2>Port</th>"), "Table")
            if spans
            else made
        ]

    berths = []
    for chunk in chunks(document(part(1), part(2), chunk_size=250)):
        header, *rows = (row.select_one("td, th").get_text() for row in rendered(chunk.text).select("tr"))
        assert (header, chunk.pages) == ("Port", sorted({int(row[5]) for row in rows}))
        berths += rows
    assert berths == [f"berth{page}x{row}" for page in (1, 2) for row in range(20)]


@pytest.mark.parametrize(
    ("source", "size", "count"),
    [("native", (794, 1123), 2), ("text_layer", (1600, 900), 2), ("text_layer", (1169, 827), 1)],
    ids=["PowerPoint", "a deck as a PDF", "A4 on its side"],
)
def test_a_slide_begins_a_chunk_though_it_has_no_title(source, size, count):
    slides = (page(number, [block(f"Point {number}.")], source=source) for number in (1, 2))
    assert len(chunks(document(*(each.replace(width=size[0], height=size[1]) for each in slides)))) == count


def test_prose_is_cut_between_sentences_and_code_stays_fenced():
    code = block(f"<pre>{'total += price()&#10;' * 30}</pre>", "Code")
    texts = [chunk.text for chunk in chunks(document([block(f"{PROSE} " * 4), code], chunk_size=240))]
    assert texts[:2] == [f"{PROSE} {PROSE}"] * 2
    assert all(text.startswith("```\n") and text.endswith("\n```") for text in texts[2:])


WORDS = st.lists(
    st.sampled_from(["quay", "Salt", "ware-", "12", "tide.", "港口", "x" * 30]), min_size=1, max_size=30
).map(" ".join)
BLOCKS = st.one_of(
    WORDS.map(block),
    WORDS.map(heading),
    WORDS.map(lambda words: block(f"Table 1: {words}", "Caption")),
    st.lists(WORDS, min_size=1, max_size=4).map(lambda items: block(f"<ul><li>{'<li>'.join(items)}</ul>", "ListGroup")),
    st.lists(st.tuples(WORDS, WORDS | st.just("")), min_size=1, max_size=6).map(lambda rows: table(*rows)),
)


@settings(max_examples=100)
@given(st.lists(st.lists(BLOCKS, max_size=4), min_size=1, max_size=3), st.integers(50, 400))
def test_no_word_is_lost_and_no_chunk_is_too_long(pages, size):
    made = document(*pages, chunk_size=size)
    found = chunks(made)
    assert not Counter(filter(str.isalnum, markdown(made))) - Counter(
        filter(str.isalnum, "".join(c.text for c in found))
    )
    assert all(0 < len(chunk.text) <= size and chunk.boxes for chunk in found)
    assert len({chunk.id for chunk in found}) == len(found)
    assert chunks(document(*pages, chunk_size=size)) == found


def test_notices_stay_out_of_a_chunks_text_and_out_of_every_format_on_request(surya, script):
    script.reset({20: ValueError("no good")})
    data, notice = grey_pdf(10, 20), "Page 2 could not be read: no good"
    lines = map(json.loads, surya.post(data, format="chunks").text.splitlines())
    assert [(chunk["text"], notice in chunk["warnings"]) for chunk in lines] == [("grey 10", False), ("", True)]
    job = surya.submit(data)
    for format in ("markdown", "html", "text", "chunks"):
        for answer in (
            surya.post(data, format=format, notices="omit"),
            surya.result(job, format=format, notices="omit"),
        ):
            assert ("grey 10" in answer.text, "no good" in answer.text, answer.headers["x-pages-failed"]) == (
                True,
                False,
                "1",
            )
        assert notice in surya.result(job, format=format).text


@pytest.mark.slow
def test_the_command_gives_the_chunks_that_the_service_does(embedded, tmp_path):
    (path := tmp_path / "note.pdf").write_bytes(data := samples.pdf("A note"))
    printed = sunray("read", path, "--format", "chunks", "--url", embedded.url).stdout
    assert printed == embedded.post(data, format="chunks").text
    assert json.loads(printed)["sha256"] == hashlib.sha256(data).hexdigest()


@pytest.mark.ray
def test_the_handle_gives_any_format(surya, script):
    data = grey_pdf(10, 20)
    assert surya.handle.export.remote(data, format="chunks").result() == surya.post(data, format="chunks").content
