"""The web page: static files that call `/v1/jobs`."""

from pathlib import Path

from fastapi import Response
from fastapi.responses import FileResponse

FOLDER = Path(__file__).parents[1] / "web"

# Blocks are sanitised before they reach the page. This would stop whatever slipped through.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def page() -> Response:
    return FileResponse(FOLDER / "index.html", headers={"Content-Security-Policy": _POLICY, "Vary": "Accept"})
