"""What LibreOffice changes in a file as it converts it. None of its settings stops that."""

import io
import re
from zipfile import ZipFile

from deployments.native.kinds import ZIP

_RENEWED = re.compile(
    rb"<w:instrText[^<>]*>\s*(?:DATE|TIME|FILENAME)\b"  # Word's fields, Excel's formulas, and PowerPoint's fields.
    rb"|<f\b[^<>]*>[^<]*\b(?:(?:TODAY|NOW|RAND|RANDBETWEEN)\(|CELL\(&quot;(?i:filename))"
    rb'|<a:fld [^<>]*type="datetime'
)
_SHOWN_PART = re.compile(r"(?:word|xl/worksheets|ppt/slides)/\w+\.xml")
_HIDDEN_SECTION = re.compile(rb'<text:section [^<>]*text:(?:display="none"|is-hidden="true")')


def caveats(original: bytes, converted: bytes) -> tuple[str, ...]:
    """Both must be within the limits on what a file unpacks to."""
    found = []
    if _holds(converted, _SHOWN_PART, _RENEWED):
        found.append(
            "The file has a field or formula for today's date, its own name or a random number. "
            "LibreOffice worked it out anew, so it is not the value that was saved."
        )
    if _holds(original, re.compile(r"content\.xml"), _HIDDEN_SECTION):
        found.append("The file has a hidden section, which LibreOffice gave as ordinary text.")
    return tuple(found)


def _holds(data: bytes, part: re.Pattern[str], wanted: re.Pattern[bytes]) -> bool:
    if not data.startswith(ZIP):
        return False
    archive = ZipFile(io.BytesIO(data))
    return any(wanted.search(archive.read(name)) for name in archive.namelist() if part.fullmatch(name))
