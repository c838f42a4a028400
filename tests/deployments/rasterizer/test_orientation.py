import pymupdf
import pytest

from deployments.core.raster import Extras
from deployments.inference.models.surya import SURYA
from deployments.rasterizer.files import open_file
from deployments.rasterizer.orientation import rotation_of
from tests import samples
from tests.playback import grey_pdf

SENTENCES = {
    "english": "The ferry leaves the north quay at nine, and reaches the island before noon. ",
    "russian": "Паром уходит от северного причала в девять часов и прибывает на остров до полудня. ",
    "greek": "Το πλοίο φεύγει από τη βόρεια αποβάθρα στις εννέα και φτάνει πριν από το μεσημέρι. ",
    "arabic": "تغادر العبارة الرصيف الشمالي في التاسعة وتصل إلى الجزيرة قبل الظهر ",
    "hebrew": "המעבורת יוצאת מהרציף הצפוני בתשע ומגיעה אל האי לפני הצהריים ",
    "hindi": "नौका उत्तरी घाट से नौ बजे चलती है और दोपहर से पहले द्वीप पर पहुँचती है। ",
    "thai": "เรือข้ามฟากออกจากท่าเรือทิศเหนือ เวลาเก้าโมง และถึงเกาะก่อนเที่ยงวัน ",
    "korean": "여객선은 아홉 시에 북쪽 부두를 떠나 정오 전에 섬에 도착합니다. ",
    "chinese": "渡轮九点从北码头出发，中午以前到达小岛，船票在船上出售。",
}


def rotation(data):
    return rotation_of(open_file(memoryview(data)).render(1, SURYA.sizing, Extras(words=True)))


def turned(pdf, degrees):
    with pymupdf.open(stream=pdf) as document:
        document[0].set_rotation(degrees)
        return document.tobytes()


def page_of(sentence):
    return samples.laid_out(((30, 30, 370, 280), sentence * 5), size=(400, 300))


@pytest.mark.parametrize("language", SENTENCES)
def test_a_scan_in_any_script_shows_which_way_is_up(language):
    scan = samples.scan(page_of(SENTENCES[language]), 200)
    assert [rotation(samples.saved(scan.rotate(-90 * turns, expand=True), "JPEG")) for turns in range(4)] == [
        0,
        1,
        2,
        3,
    ]


def test_a_pdf_s_own_text_shows_it_however_little_there_is():
    assert [rotation(turned(samples.pdf("NO 808"), 90 * turns)) for turns in range(4)] == [0, 1, 2, 3]


def test_an_upright_stamp_does_not_speak_for_a_sideways_scan():
    scan = samples.scan(page_of(SENTENCES["english"]), 200).rotate(90, expand=True)
    with pymupdf.open(stream=samples.image_pdf(samples.saved(scan), (300, 400))) as document:
        document[0].insert_text((150, 390), "Received on 3 March")
        assert rotation(document.tobytes()) == 3


@pytest.mark.parametrize("data", [grey_pdf(200), turned(grey_pdf(200), 90), samples.saved(samples.photo())], ids=len)
def test_a_page_with_no_print_is_left_as_it_is(data):
    assert rotation(data) == 0


def test_auto_rotate_can_be_turned_off(surya, script):
    sideways = turned(samples.pdf("The ferry leaves at nine"), 90)
    for auto_rotate in True, False:
        surya.pages(sideways, auto_rotate=auto_rotate)
    assert [width > height for width, height in (asked.size for asked in script.seen("asked"))] == [True, False]
