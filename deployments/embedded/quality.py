"""PP-OCR gives no sign when a page is beyond it, so these notices are drawn from its confidence."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from deployments.core.raster import Line, Raster
from deployments.embedded.doubts import doubts
from deployments.embedded.ocr.languages import BETTER_IN_PP_OCR, half_read, package
from deployments.embedded.ocr.lines import Reading
from deployments.results import Notice

_LEGIBLE = 0.5  # Below this confidence a line is nonsense.
_SOUND_PAGE = 0.93  # Pages that PP-OCR reads well average 0.95 or more; those in scripts that it lacks, 0.9 or less.
_MIN_SIGNS = 2  # Of a language that PP-OCR half reads. One may be a misread letter.

_NAMES = {"rus": "Russian", "hin": "Hindi", "ara": "Arabic", "kor": "Korean", "ell": "Greek", "vie": "Vietnamese"}


def is_legible(line: Line) -> bool:
    return bool(line.text) and line.confidence >= _LEGIBLE


def quality_notices(
    raster: Raster, native_lines: list[Line], reading: Reading, asked_for: list[str], installed: set[str]
) -> list[Notice]:
    """`asked_for` and `installed` are Tesseract's languages."""
    notices = list(_page_notices(native_lines, reading))
    for line in reading.lines:
        if not is_legible(line):
            message = f"At {list(bbox := raster.box_of(line))}, a line could not be read, and is left out."
            notices.append(Notice(code="missing_text", message=message, bbox=bbox, text=line.text or None))
    if notices:
        notices[0] = notices[0].replace(message=f"{notices[0].message} {_advice(reading, installed)}")
    notices += doubts(list(filter(is_legible, reading.lines)), raster)
    missing = [name for name in asked_for if name not in installed and name not in BETTER_IN_PP_OCR]
    if missing and (reading.lines or not native_lines):
        packages = ", ".join(map(package, missing))
        message = f"This page was read without {', '.join(missing)} of `languages`. Install {packages}."
        notices.append(Notice(code="unsure", message=message))
    return notices


def _page_notices(native_lines: list[Line], reading: Reading) -> Iterator[Notice]:
    if not (lines := native_lines + reading.lines):
        yield Notice(code="missing_text", message="No text was found on this page, though it is not blank.")
        return
    if fmean([line.confidence for line in lines], [len(line.text) + 1 for line in lines]) < _SOUND_PAGE:
        yield Notice(code="unsure", message="Much of this page could not be read with confidence.")
    for language, signs in Counter(half_read(" ".join(line.text for line in reading.lines))).items():
        if signs >= _MIN_SIGNS and language not in reading.languages:
            message = f"This page seems to have {_NAMES[language]} on it, and letters of that are missing."
            yield Notice(code="missing_text", message=message)
    if "tha" in reading.languages:
        yield Notice(code="unsure", message="Some Thai vowel and tone marks may be missing or wrong.")


def _advice(reading: Reading, installed: set[str]) -> str:
    if reading.languages:
        return "For a better reading, use Surya on the `vllm` or `remote` engine."
    packages = ", ".join(f"{package(name)} ({known_as})" for name, known_as in _NAMES.items() if name not in installed)
    return (
        "PP-OCR reads Chinese, Japanese and most Latin-script print. "
        f"Other scripts need Tesseract's data{f', such as {packages}' if packages else ' for their language'}. "
        "For those and for handwriting, you can also use Surya on the `vllm` or `remote` engine."
    )
