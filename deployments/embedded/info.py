from deployments.core.reader import ReaderInfo
from deployments.core.sizing import Sizing

PP_OCR = ReaderInfo(
    id="PP-OCRv6-small",
    sizing=Sizing(dpi=200, min_pixels=1_000_000, max_pixels=9_000_000),
    modes=("page", "block", "layout", "lines"),
    locates_tables=True,
)
