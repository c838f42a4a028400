"""Quality warnings. PP-OCR gives no sign when a page is beyond it, so they are drawn from its confidence."""

from statistics import fmean

from deployments.core.raster import Line

_LEGIBLE = 0.5  # Below this confidence a line is nonsense.
_SOUND_PAGE = 0.93  # Pages that PP-OCR reads well average 0.95 or more; those in scripts that it lacks, 0.9 or less.
_SOUND_LINE = 0.88  # One line varies more than a page's mean does.
_MIN_JUDGED_LENGTH = 6  # Characters. A shorter line's confidence says little.
_VIETNAMESE = "ơưƠƯ"  # PP-OCR knows these, and drops the language's other letters at full confidence.
_MIN_VIETNAMESE = 2  # One may be a misread letter.

_ADVICE = (
    "PP-OCR reads Chinese, Japanese and most Latin-script print; "
    "for other scripts and for handwriting, use Surya on the `vllm` or `remote` engine."
)


def is_legible(line: Line) -> bool:
    return bool(line.text) and line.confidence >= _LEGIBLE


def quality_warnings(native_lines: list[Line], ocr_lines: list[Line]) -> list[str]:
    lines = native_lines + ocr_lines
    if not lines:
        return [f"No text was found on this page, though it is not blank. {_ADVICE}"]
    warnings = []
    if fmean([line.confidence for line in lines], [len(line.text) + 1 for line in lines]) < _SOUND_PAGE:
        warnings.append("Much of this page could not be read with confidence.")
    elif unsure := sum(map(_is_unsure, ocr_lines)):
        warnings.append(f"{unsure} of the {len(lines)} lines found could not be read with confidence.")
    if sum(letter in _VIETNAMESE for line in ocr_lines for letter in line.text) >= _MIN_VIETNAMESE:
        warnings.append("This page seems to have Vietnamese on it, and letters of that are missing.")
    if lost := sum(not is_legible(line) for line in ocr_lines):
        warnings.append(f"{lost} of the {len(lines)} lines found could not be read, and are left out.")
    return [" ".join([*warnings, _ADVICE])] if warnings else []


def _is_unsure(line: Line) -> bool:
    return is_legible(line) and line.confidence < _SOUND_LINE and len(line.text) >= _MIN_JUDGED_LENGTH
