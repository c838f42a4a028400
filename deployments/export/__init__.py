"""The output formats. To add one, write its module and list it here: the APIs, the command and the web page follow."""

from typing import TYPE_CHECKING, Literal

from deployments.export.chunks import CHUNKS
from deployments.export.html import HTML
from deployments.export.json import JSON, NDJSON
from deployments.export.markdown import MARKDOWN
from deployments.export.pdf import PDF
from deployments.export.text import TEXT

FORMATS = {format.name: format for format in (MARKDOWN, HTML, TEXT, JSON, NDJSON, CHUNKS, PDF)}

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[*FORMATS]  # So that pydantic and typer check a name, and list the choices.
