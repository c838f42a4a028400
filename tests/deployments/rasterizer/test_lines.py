"""Beside a model, lines say its words, and lie where those are printed."""

import pymupdf
import pytest

from bench.documents import scanned
from deployments.embedded.reader import EmbeddedReader
from deployments.rasterizer import block_lines
from tests import answers, samples

SIZE = (400, 300)
BOX = "50 80 950 950"
PROSE = {
    "english": "The harbour board met on 14 March and agreed to deepen the northern channel, which had silted up over "
    "the winter. The work will cost 1,250.75 pounds a day, and the dredger is booked until the end of the summer.",
    "russian": "Паром уходит от северного причала ровно в девять часов и прибывает на остров ещё до полудня. Билеты "
    "продаются на борту, а дети младше двенадцати лет едут бесплатно вместе с родителями.",
    "chinese": "渡轮九点从北码头出发，中午以前到达小岛。船票在船上出售，十二岁以下的儿童由家长带领可以免费乘船。"
    "遇到暴风雨时港口关闭，所有的预订都改到星期四。",
}
TABLE = (
    "<table><tr><th>Item</th><th>Notes</th><th>Price</th></tr>"
    "<tr><td>Solar panel</td><td>Delivered to the north quay, and stored in the old warehouse</td><td>980.00</td></tr>"
    "<tr><td>Inverter</td><td>Ordered twice</td><td>415.50</td></tr>"
    "<tr><td>Mounting rail</td><td>To follow by the Thursday ferry if the weather holds</td><td>126.40</td></tr>"
    "</table>"
)


def printed(html):
    return samples.laid_out(((30, 30, 370, 280), html), size=SIZE)


def true_lines(pdf):
    with pymupdf.open(stream=pdf) as document:
        lines = [line for block in document[0].get_text("dict", flags=0)["blocks"] for line in block["lines"]]
    return [("".join(span["text"] for span in line["spans"]).strip(), line["bbox"]) for line in lines]


@pytest.fixture
def lines_of(surya, script):
    def read(data, html, label="Text", **options):
        script.reset(dict.fromkeys(range(256), answers.div(html, label, BOX)))
        [page] = surya.pages(data, lines=True, **options)
        return page

    return read


@pytest.fixture
def no_detector(monkeypatch):
    for method in "pre_pass", "post_pass":
        monkeypatch.setattr(EmbeddedReader, method, None)


def assert_true(page, pdf):
    truth = true_lines(pdf)
    assert [line["text"] for line in page["lines"]] == [text for text, _ in truth]
    for line, (_, box) in zip(page["lines"], truth, strict=True):
        assert [edge * SIZE[0] / page["width"] for edge in line["bbox"]] == pytest.approx(box, abs=8)
        assert (line["block_id"], len(line["places"])) == ("p1-b1", len("".join(line["text"].split())))


@pytest.mark.parametrize("copy", [bytes, scanned], ids=["born digital", "scanned"])
@pytest.mark.parametrize("html", [*(f"<p>{text}</p>" for text in PROSE.values()), TABLE], ids=[*PROSE, "table"])
def test_each_word_is_on_its_own_line_with_no_help_from_the_embedded_reader(lines_of, no_detector, html, copy):
    pdf = printed(html)
    assert_true(lines_of(copy(pdf), html, "Table" if html == TABLE else "Text"), pdf)


def test_arabic_runs_from_the_right(lines_of, no_detector):
    text = "تغادر العبارة الرصيف الشمالي في التاسعة وتصل إلى الجزيرة قبل الظهر وتباع التذاكر على متنها كل صباح ومساء"
    first, second = lines_of(scanned(printed(f'<p dir="rtl">{text}</p>')), f"<p>{text}</p>")["lines"]
    assert f"{first['text']} {second['text']}" == text
    assert first["places"][0] > 0.9 and first["places"][-1] < 0.1


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("as_scan", [False, True])
def test_a_turned_page_s_lines_begin_where_its_text_does(lines_of, no_detector, degrees, as_scan):
    pdf = printed(html := f"<p>{PROSE['russian']}</p>")
    with pymupdf.open(stream=pdf) as document:
        document[0].set_rotation(degrees)
        turned, turn, width = document.tobytes(), document[0].rotation_matrix, document[0].rect.width
    page = lines_of(samples.saved(samples.scan(turned, 192)) if as_scan else turned, html)
    for line, (text, box) in zip(page["lines"], true_lines(pdf), strict=True):
        start = [edge * width / page["width"] for edge in line["polygon"][0]]
        assert (line["text"], start) == (text, pytest.approx([*pymupdf.Point(box[:2]) * turn], abs=8))


@pytest.mark.slow
def test_the_detector_finds_the_lines_of_a_block_whose_ink_does_not_show_them(lines_of, monkeypatch):
    monkeypatch.setattr(block_lines, "ink_lines", lambda *_: [])
    pdf = printed(html := f"<p>{PROSE['english']}</p>")
    assert_true(lines_of(scanned(pdf), html), pdf)


def test_if_the_detector_fails_the_model_s_words_are_still_there(lines_of, monkeypatch):
    monkeypatch.setattr(block_lines, "ink_lines", lambda *_: [])
    monkeypatch.setattr("deployments.embedded.page.PageReader.post_pass", lambda *_: 1 / 0)
    page = lines_of(scanned(printed(html := f"<p>{PROSE['english']}</p>")), html)
    assert " ".join(line["text"] for line in page["lines"]) == PROSE["english"]
    assert [notice["code"] for notice in page["notices"]] == ["no_place"]


@pytest.mark.parametrize("box", ["0 0 1000 1000", "60 100 61 101", "0 110 1000 112", "70 0 72 1000"])
@pytest.mark.parametrize("html", ["<p>-</p>", "<p>" + "word " * 900 + "</p>", TABLE], ids=len)
def test_whatever_the_model_wrote_each_word_is_on_one_line(surya, script, html, box):
    script.reset(dict.fromkeys(range(256), answers.div(html, bbox=box)))
    [page] = surya.pages(scanned(printed(f"<p>{PROSE['english']}</p>")), lines=True)
    assert page["error"] is None
    said = sorted(" ".join(line["text"] for line in page["lines"]).split())
    assert said == sorted(" ".join(block["text"] for block in page["blocks"]).split())


def test_a_job_that_was_read_without_lines_becomes_searchable_with_no_second_reading(surya, script, no_detector):
    pdf = printed(html := f"<p>{PROSE['russian']}</p>")
    script.reset(dict.fromkeys(range(256), answers.div(html, bbox=BOX)))
    job = surya.submit(scanned(pdf))
    surya.result(job)
    with pymupdf.open(stream=surya.http.get(f"{job}/result?format=pdf").content) as result:
        [found] = result[0].search_for("двенадцати")
    with pymupdf.open(stream=pdf) as original:
        assert [*found] == pytest.approx([*original[0].search_for("двенадцати")[0]], abs=8)
    assert len(script.seen("asked")) == 1


@pytest.mark.slow
def test_with_only_a_layout_from_the_model_lines_are_the_embedded_reader_s(surya, script):
    script.reset({255: '[{"label": "Text", "bbox": "50 290 600 450", "count": 20}]'})
    [page] = surya.pages(samples.pdf("Rent is due on Friday"), mode="layout", lines=True)
    assert [line["text"] for line in page["lines"]] == ["Rent is due on Friday"]
