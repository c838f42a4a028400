"""Text files' bytes as text."""

import chardet

# What editors, spreadsheets and mail programs save. Among all that ever were, a short file fits many by chance.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5", "euc-jp", "iso-2022-jp", "koi8-r", "mac-roman"),
)


def decoded(data: bytes) -> str | None:
    """None if it is not text."""
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, prefer_superset=True)
    return data.decode(found["encoding"], "replace") if found["encoding"] else None
