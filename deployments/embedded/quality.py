"""PP-OCR gives no sign when a page is beyond it, so its confidence has to."""

from statistics import fmean

from deployments.core.raster import Line

_LEGIBLE = 0.5  # Below this confidence a line is nonsense.
_SOUND = 0.93  # Pages that PP-OCR reads well average 0.95 or more; those in scripts that it lacks, 0.9 or less.
_SHAKY = 0.88

_ADVICE = (
    "PP-OCR reads Chinese, Japanese and most Latin-script print; "
    "for other scripts and for handwriting, use Surya on the `vllm` or `remote` engine."
)


def is_legible(line: Line) -> bool:
    return bool(line.text) and line.confidence >= _LEGIBLE


def doubts(typed: list[Line], seen: list[Line]) -> list[str]:
    """Warnings for a page with these lines from its text layer, and these from OCR."""
    found = typed + seen
    if not found:
        return [f"No text was found on this page, though it is not blank. {_ADVICE}"]
    warnings = []
    if fmean([line.confidence for line in found], [len(line.text) + 1 for line in found]) < _SOUND:
        warnings.append("Much of this page could not be read with confidence.")
    elif shaky := sum(is_legible(line) and line.confidence < _SHAKY and len(line.text) >= 6 for line in seen):
        warnings.append(f"{shaky} of the {len(found)} lines found could not be read with confidence.")
    if sum(letter in "ơưƠƯ" for line in seen for letter in line.text) >= 2:  # It drops the others with confidence.
        warnings.append("This page seems to have Vietnamese on it, and letters of that are missing.")
    if lost := sum(not is_legible(line) for line in seen):
        warnings.append(f"{lost} of the {len(found)} lines found could not be read, and are left out.")
    return [" ".join([*warnings, _ADVICE])] if warnings else []
