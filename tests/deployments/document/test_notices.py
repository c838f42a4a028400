import re
from typing import get_args

from deployments.results import Notice, NoticeCode
from tests.conftest import ROOT
from tests.deployments.document.making import PROSE, block, chunks, document, heading, markdown, page

BLOCKS = [heading("1 Ports"), block(f"{PROSE} It cost 900."), heading("2 Ships"), block(PROSE)]
IN_SECOND = 110, 330, 150, 340


def with_notices(*notices, **options):
    return document(page(1, BLOCKS, notices=notices), **options)


def test_a_notice_names_the_block_that_has_its_box_and_its_words():
    places = [(IN_SECOND, "900"), (IN_SECOND, None), (IN_SECOND, "left out"), ((0, 0, 50, 50), None), (None, None)]
    [read] = with_notices(*(Notice(code="unsure", message="Odd.", bbox=box, text=text) for box, text in places)).pages
    assert [notice.block_id for notice in read.notices] == ["p1-b2", "p1-b2", None, None, None]
    assert read.warnings == ["Odd."] * 5


def test_markdown_has_one_line_for_each_kind():
    unsure = [Notice(code="unsure", message=f"See {n}.", bbox=IN_SECOND) for n in range(5)]
    made = with_notices(unsure[0], Notice(code="looped", message="It looped."), *unsure[1:])
    assert markdown(made).split("\n\n")[:3] == [
        "> Warning on page 1: See 0. See 1. See 2. The page's \\`notices\\` have 2 more like this.",
        "> Warning on page 1: It looped.",
        "# 1 Ports",
    ]


def test_a_chunk_has_the_notices_of_its_own_blocks_and_of_the_whole_page():
    own, whole = Notice(code="unsure", message="Odd.", bbox=IN_SECOND), Notice(code="looped", message="It looped.")
    first, second = chunks(with_notices(own, whole))
    assert ([notice.code for notice in first.notices], second.notices) == (["unsure", "looped"], [whole])
    assert second.warnings == ["Warning on page 1: It looped."]


def test_a_notice_on_a_block_that_no_chunk_has_is_not_lost():
    blocks = [block(PROSE), block("<p></p>", "Table", box=(100, 860, 700, 900))]
    made = document(page(1, blocks, notices=[Notice(code="missing_text", message="Unread.", bbox=blocks[1].bbox)]))
    assert [notice.block_id for chunk in chunks(made) for notice in chunk.notices] == ["p1-b2"]


def test_the_docs_list_every_code():
    section = (ROOT / "docs/api.md").read_text().partition("### Notices")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", section.partition("| `code` | The")[2], re.MULTILINE) == list(
        get_args(NoticeCode)
    )
