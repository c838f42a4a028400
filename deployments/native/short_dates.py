"""Excel's short date differs by country. LibreOffice saves it in American order, so 10 August would read as 8/10."""

import io
import re
from zipfile import ZipFile

_STYLES = "xl/styles.xml"
_AMERICAN = re.compile(rb'formatCode="(?:\[\$-409\])?m/d/yyyy(?="|\\ h:mm")')


def with_iso_dates(workbook: bytes) -> bytes:
    """As our own reader gives the short date of an `xlsx`."""
    source = ZipFile(io.BytesIO(workbook))
    styles, count = _AMERICAN.subn(b'formatCode="yyyy-mm-dd', source.read(_STYLES))
    if not count:
        return workbook
    with ZipFile(stream := io.BytesIO(), "w") as target:
        for part in source.infolist():
            target.writestr(part, styles if part.filename == _STYLES else source.read(part), compresslevel=1)
    return stream.getvalue()
