"""The web page: static files that call `/v1/jobs`, and MathML for the formulas that it shows."""

import re
from html import escape
from pathlib import Path
from string import Template
from typing import Annotated, Any

import nh3
from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from math_core import LatexError, LatexToMathML
from pydantic import BaseModel

from deployments.export import FORMATS
from deployments.export.format import Format
from serve_app.api import health
from serve_app.api.adapter import Api, Service, public
from serve_app.files.kinds import SUFFIXES

_FOLDER = Path(__file__).parents[1] / "web"

# Blocks are sanitised before they reach the page. This would stop whatever slipped through.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

_MAX_FORMULAS = 100  # In one request, which then takes milliseconds. math.js sends no more.
# The converter recurses in native code, where a few thousand levels overflow the stack and end the process.
_MAX_LATEX_LENGTH, _MAX_GROUPS = 2000, 300
# A macro would get round those limits, and no printed page defines one.
_DEFINITION = re.compile(r"\\(?:[egx]?def|let|futurelet|[a-z]*command|[a-z]*environment|csname|Declare)")
_NUMBERED = re.compile(r"(\\(?:begin|end)\{(?:equation|align|alignat|gather|multline))\}")
_WHOLE_DISPLAY = re.compile(r"\\begin\{(?:equation|align|alignat|gather|multline)\*")
_MATHML = nh3.Cleaner(  # Without links and ids, which LaTeX can ask for.
    tags={
        *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"),
        *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
        *("mmultiscripts", "mprescripts", "mtable", "mtr", "mtd"),
    },
    attributes={
        "*": {
            *("display", "displaystyle", "scriptlevel", "mathvariant", "style", "notation", "linethickness"),
            *("accent", "accentunder", "form", "largeop", "movablelimits", "stretchy", "symmetric", "columnspan"),
            *("lspace", "rspace", "minsize", "maxsize", "width", "height", "depth"),
        }
    },
)


class Formula(BaseModel):
    latex: str
    display: bool


def router(service: Service) -> APIRouter:
    routes, files = APIRouter(), StaticFiles(directory=_FOLDER)
    buttons = "\n".join(map(_download_button, FORMATS.values()))
    has_extractor = "true" if service.pipeline.settings.extractor else "false"
    template = Template((_FOLDER / "index.html").read_text(encoding="utf-8"))
    page = template.substitute(formats=buttons, suffixes=",".join(SUFFIXES), has_extractor=has_extractor)

    # Programs get the answer that the DeepSeek-OCR server gives here.
    @routes.get("/", summary="Is the service up?", tags=["DeepSeek-OCR server"], response_model=dict[str, str])
    @public
    async def root(request: Request, response: Response) -> Any:
        if "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY, "Vary": "Accept"})
        return {"message": "Sunray is running", "status": (await health.check(service.pipeline, response)).status}

    @routes.api_route("/web/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    @public
    async def file(name: str, request: Request) -> Response:
        response = await files.get_response(name, request.scope)
        response.headers["Cache-Control"] = "no-cache"  # Or a browser may mix the scripts of two releases.
        return response

    @routes.post("/web/math", include_in_schema=False)
    def math(formulas: Annotated[list[Formula], Body(max_length=_MAX_FORMULAS)]) -> list[str | None]:
        return [_mathml(formula) for formula in formulas]

    return routes


def _download_button(format: Format) -> str:
    suffix = format.download_suffix or format.suffix
    needs = " data-needs-image" if format.needs_lines else ""
    return f'<button data-format="{format.name}" data-suffix="{suffix}"{needs}>{escape(format.title)}</button>'


def _mathml(formula: Formula) -> str | None:
    """None for a formula that is to stay as LaTeX."""
    latex = formula.latex
    if len(latex) > _MAX_LATEX_LENGTH or latex.count("{") > _MAX_GROUPS or _DEFINITION.search(latex):
        return None
    latex = _NUMBERED.sub(r"\1*}", latex).replace(r"\mbox", r"\text")  # The only numbers are those on the paper.
    if (r"\tag" in latex or r"\\" in latex) and formula.display and not _WHOLE_DISPLAY.search(latex):
        latex = rf"\begin{{gather*}}{latex}\end{{gather*}}"  # Tags and line breaks need an environment.
    converter = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
    try:
        mathml = _MATHML.clean(converter.convert_with_local_state(latex, displaystyle=formula.display))
    except (LatexError, UnicodeError):
        return None
    return re.sub(r"(<[^<>]*) style=", r"\1 data-style=", mathml)  # `_POLICY` lets only a script set a style.


API = Api(router)
