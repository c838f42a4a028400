"""Quality warnings. PP-OCR gives no sign when a page is beyond it, so they are drawn from its confidence."""

from collections import Counter
from statistics import fmean

from deployments.core.raster import Line
from deployments.embedded.ocr.languages import BETTER_IN_PP_OCR, half_read, package
from deployments.embedded.ocr.lines import Reading

_LEGIBLE = 0.5  # Below this confidence a line is nonsense.
_SOUND_PAGE = 0.93  # Pages that PP-OCR reads well average 0.95 or more; those in scripts that it lacks, 0.9 or less.
_SOUND_LINE = 0.88  # One line varies more than a page's mean does.
_MIN_JUDGED_LENGTH = 6  # Characters. A shorter line's confidence says little.
_MIN_SIGNS = 2  # Of a language that PP-OCR half reads. One may be a misread letter.

_NAMES = {"rus": "Russian", "hin": "Hindi", "ara": "Arabic", "kor": "Korean", "ell": "Greek", "vie": "Vietnamese"}


def is_legible(line: Line) -> bool:
    return bool(line.text) and line.confidence >= _LEGIBLE


def quality_warnings(
    native_lines: list[Line], reading: Reading, asked_for: list[str], installed: set[str]
) -> list[str]:
    """`asked_for` and `installed` are Tesseract's languages."""
    doubts = _doubts(native_lines, reading)
    warnings = [" ".join([*doubts, _advice(reading, installed)])] if doubts else []
    missing = [name for name in asked_for if name not in installed and name not in BETTER_IN_PP_OCR]
    if missing and (reading.lines or not native_lines):
        packages = ", ".join(map(package, missing))
        warnings.append(f"This page was read without {', '.join(missing)} of `languages`. Install {packages}.")
    return warnings


def _doubts(native_lines: list[Line], reading: Reading) -> list[str]:
    lines = native_lines + reading.lines
    if not lines:
        return ["No text was found on this page, though it is not blank."]
    doubts = []
    if fmean([line.confidence for line in lines], [len(line.text) + 1 for line in lines]) < _SOUND_PAGE:
        doubts.append("Much of this page could not be read with confidence.")
    elif unsure := sum(map(_is_unsure, reading.lines)):
        doubts.append(f"{unsure} of the {len(lines)} lines found could not be read with confidence.")
    for language, signs in Counter(half_read(" ".join(line.text for line in reading.lines))).items():
        if signs >= _MIN_SIGNS and language not in reading.languages:
            doubts.append(f"This page seems to have {_NAMES[language]} on it, and letters of that are missing.")
    if lost := sum(not is_legible(line) for line in reading.lines):
        doubts.append(f"{lost} of the {len(lines)} lines found could not be read, and are left out.")
    return doubts


def _advice(reading: Reading, installed: set[str]) -> str:
    if reading.languages:
        return "For a better reading, use Surya on the `vllm` or `remote` engine."
    packages = ", ".join(f"{package(name)} ({known_as})" for name, known_as in _NAMES.items() if name not in installed)
    return (
        "PP-OCR reads Chinese, Japanese and most Latin-script print. "
        f"Other scripts need Tesseract's data{f', such as {packages}' if packages else ' for their language'}. "
        "For those and for handwriting, you can also use Surya on the `vllm` or `remote` engine."
    )


def _is_unsure(line: Line) -> bool:
    return is_legible(line) and line.confidence < _SOUND_LINE and len(line.text) >= _MIN_JUDGED_LENGTH
