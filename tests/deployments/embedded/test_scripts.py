"""Other directions and scripts than English's."""

from difflib import SequenceMatcher

import pytest

from deployments.core.raster import Pixels, Raster
from deployments.embedded.page import PageReader
from deployments.options import Options
from tests import samples
from tests.rendering import parse

ENGLISH = "The harbour opened in spring, when the first ships came up the river with timber and salt. " * 3
SENTENCES = {
    "rus": "Гавань открылась весной, когда первые корабли поднялись по реке с грузом леса.",
    "kor": "봄에 첫 배들이 목재를 싣고 강을 거슬러 올라오자 항구가 문을 열었다.",
    "ara": "افتتح الميناء في الربيع عندما صعدت السفن الأولى النهر محملة بالخشب.",
    "hin": "बंदरगाह वसंत में खुला जब पहले जहाज़ लकड़ी लेकर नदी से ऊपर आए।",
    "ell": "Το λιμάνι άνοιξε την άνοιξη, όταν τα πρώτα πλοία ανέβηκαν το ποτάμι με ξυλεία.",
    "vie": "Bến cảng mở cửa vào mùa xuân, khi những chiếc thuyền đầu tiên chở gỗ ngược dòng sông.",
}


def scanned(language, english=""):
    direction = "rtl" if language == "ara" else "ltr"
    html = f"<p>{english}</p><p dir={direction}>{SENTENCES[language]} {SENTENCES[language]}</p>"
    return samples.scan(samples.laid_out(((40, 40, 460, 260), html), size=(500, 260)), dpi=200)


def likeness(a, b):
    return SequenceMatcher(None, a, b, autojunk=False).ratio()


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize("english", ["", ENGLISH], ids=["alone", "among English"])
def test_a_scan_is_read_in_the_installed_language_that_fits_it(embedded, needs_tesseract, language, english):
    needs_tesseract(language)
    [page] = embedded.pages(samples.saved(scanned(language, english)))
    text = " ".join(block["text"] for block in page["blocks"])
    assert page["model"] == f"PP-OCRv6-small + Tesseract ({language})"
    assert text.startswith(english.strip())
    assert likeness(text.removeprefix(english), f"{SENTENCES[language]} {SENTENCES[language]}") > 0.95


def test_an_upside_down_scan_finds_its_language_too(embedded, needs_tesseract):
    needs_tesseract("rus")
    [page] = embedded.pages(samples.saved(scanned("rus").rotate(180)))
    assert SENTENCES["rus"] in page["markdown"]


def test_languages_takes_the_place_of_the_pages_choice(embedded, needs_tesseract):
    needs_tesseract("rus")
    scan = samples.saved(scanned("rus"))
    assert SENTENCES["rus"] in embedded.pages(scan, languages="rus")[0]["markdown"]
    [page] = embedded.pages(scan, languages="aze_cyrl")
    assert page["model"] == "PP-OCRv6-small"
    assert "Install tesseract-ocr-aze-cyrl" in page["warnings"][-1]


@pytest.fixture(scope="module")
def without_tesseract(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TESSDATA_PREFIX", str(tmp_path_factory.mktemp("no-data")))
        reader = PageReader(threads=2)
    return lambda image: reader.read(Raster(1, image.size, Pixels.of(image)), Options())


@pytest.mark.slow
@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize("english", ["", ENGLISH], ids=["alone", "among English"])
def test_a_script_that_the_reader_lacks_carries_a_warning(without_tesseract, language, english):
    page = without_tesseract(scanned(language, english))
    assert "use Surya" in page.warnings[0]
    assert f"tesseract-ocr-{language}" in page.warnings[0]
    assert english.strip() in page.markdown


def test_accents_among_english_words_are_kept(embedded, printed):
    says = "The ships were unloaded by Herr Müller and Señor Muñoz, who met at the café on the quay."
    [page] = embedded.pages(printed(f"<p>{ENGLISH}</p><p>{says}</p>"), text_layer="never")
    assert says in page["markdown"]


OWN_TEXT = {
    "he": "הנמל קלט 140 ספינות בשנת 2019 (רובן קטנות) ושלח קובץ CSV למשרד, במחיר 2,350.75 שקלים.",
    "ar": "استقبل الميناء ١٤٠ سفينة في عام 2019 ولا يزال ملف CSV الأصلي محفوظا في الإدارة.",
    "hi": "विद्यालय के निःशुल्क कार्यक्रम में शिक्षिका ने किताबें बाँटीं और प्रश्न पूछे।",
    "bn": "বন্দরটি বসন্তে খোলা হয়েছিল এবং শ্রমিকেরা নৌকায় কাঠ তুলেছিল।",
    "ta": "துறைமுகம் வசந்த காலத்தில் திறக்கப்பட்டது, கப்பல்கள் பொருட்களைக் கொண்டு வந்தன.",
    "th": "ท่าเรือเปิดให้บริการน้ำดื่มที่สำนักงานชั้นล่าง",
}


@pytest.mark.parametrize(("language", "says"), OWN_TEXT.items(), ids=OWN_TEXT)
def test_a_pdfs_own_text_comes_in_the_order_of_reading_with_each_mark_once(embedded, printed, language, says):
    [page] = embedded.pages(printed(f"<p dir=auto>{says}</p>", size=(9, 2), language=language))
    assert [block["text"] for block in page["blocks"]] == [says]


def test_html_shows_right_to_left_text_so(embedded, printed):
    data = printed(f"<p dir=rtl>{OWN_TEXT['ar']} {OWN_TEXT['ar']}</p><p>{ENGLISH}</p>", size=(6, 4), language="ar")
    blocks = parse(embedded.post(data, format="html").text).select("div[data-label]")
    assert [(block["data-label"], block.get("dir")) for block in blocks] == [("Text", "rtl"), ("Text", None)]


LATIN_FIRST = "Linux نظام تشغيل حر يعمل على الخوادم والهواتف منذ سنوات طويلة"


def test_a_right_to_left_paragraph_may_begin_with_a_latin_word(embedded, printed):
    data = printed(f"<p dir=rtl>{LATIN_FIRST}</p>", size=(7, 2), language="ar")
    [page] = embedded.pages(data)
    assert page["blocks"][0]["text"] == LATIN_FIRST
    assert page["markdown"] == f"\N{RIGHT-TO-LEFT MARK}{LATIN_FIRST}"
    assert parse(embedded.post(data, format="html").text).select_one("div[data-label]")["dir"] == "rtl"


@pytest.mark.parametrize(
    ("language", "says"),
    [
        ("ara", "Python لغة سهلة التعلم ويمكن فتح ملفاتها ببرنامج Microsoft Excel عند الحاجة"),
        ("rus", "Компания Microsoft выпустила новую версию программы Windows для работы в 2023 году"),
    ],
    ids=["ara", "rus"],
)
def test_latin_words_in_a_scan_of_another_script_are_read(embedded, printed, needs_tesseract, language, says):
    needs_tesseract(language)
    html = f"<p dir={'rtl' if language == 'ara' else 'ltr'}>{says}</p>"
    [page] = embedded.pages(printed(html, size=(9, 2), font="12pt DejaVu Sans"), text_layer="never", languages=language)
    assert [block["text"] for block in page["blocks"]] == [says]


def test_a_thai_scan_has_whole_vowels_no_digits_for_its_marks_and_a_notice(embedded, printed, needs_tesseract):
    needs_tesseract("tha")
    lines = [
        OWN_TEXT["th"],
        "บริษัทขอแจ้งให้ลูกค้าทุกท่านทราบว่า สำนักงานจะปิดทำการ",
        "นักเรียนทุกคนต้องส่งรายงานก่อนวันศุกร์ ครูผู้สอนจะตรวจ",
    ]
    data = printed("".join(f"<p>{line}</p>" for line in lines), (7, 3), "12pt Noto Serif Thai", "th")
    [page] = embedded.pages(samples.saved(samples.scan(data, dpi=300)), languages="tha")
    assert "สำนักงาน" in page["markdown"]
    assert not any(map(str.isdigit, page["markdown"]))
    assert any("tone marks" in warning for warning in page["warnings"])


def test_vertical_japanese_is_read_down_and_from_the_right(markdown, printed):
    columns = [
        "港は春に開かれて町は大きくなりました",
        "秋には商人たちが市場を建てました",
        "冬の間は川が凍って船は止まります",
    ]
    data = printed(f"<div style='writing-mode: vertical-rl'>{'<br>'.join(columns)}</div>", (3, 5), language="ja")
    assert "".join(filter(str.isalpha, markdown(data))) == "".join(columns)
