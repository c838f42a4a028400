"""The arguments that `read`, `extract` and `batch` share, and their checks."""

from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from deployments.options import Notices, Options
from serve_app.files.locations import is_url

CHUNK_SIZE = Options().chunk_size

Pages = Annotated[str | None, typer.Option(help="As in 1-3,7,10-")]
Url = Annotated[str | None, typer.Option(help="A running service. Its key goes in SUNRAY_API_KEY.")]
Wait = Annotated[float, typer.Option(min=0, help="Seconds to wait for that service to be ready.")]
Config = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A config to start.")]
AtOnce = Annotated[int, typer.Option(min=1, help="How many files are sent at a time.")]
Languages = Annotated[str | None, typer.Option(help="Of scans, for the embedded reader, as in rus,hin")]
Links = Annotated[bool, typer.Option("--links", help="Keep the targets of a PDF's links.")]
Comments = Annotated[bool, typer.Option("--comments", help="Also give the text of a PDF's notes.")]
SecondReading = Annotated[bool, typer.Option("--second-reading", help="Beside a model, read numbers again on the CPU.")]
NoticesOption = Annotated[Notices, typer.Option(help="Whether warnings stand in the text.")]
PageMarkers = Annotated[bool, typer.Option("--page-markers", help="Mark where each page begins.")]
ChunkSize = Annotated[int, typer.Option(help="In characters, for --format chunks.")]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Files or folders to leave alone, as in '*.log'. Repeatable.")
]
Password = Annotated[str | None, typer.Option(envvar="SUNRAY_PDF_PASSWORD", help="For locked files.")]


def checked_options(arguments: dict[str, Any]) -> Options:
    """From those of a command's arguments that are named as options."""
    try:
        return Options(**{name: value for name, value in arguments.items() if name in Options.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise typer.BadParameter(cause, param_hint=f"--{problem['loc'][0]}".replace("_", "-")) from None


def local_file(text: str) -> Path:
    if not (path := _local(text)).exists():
        raise typer.BadParameter(f"Path {text!r} does not exist.")
    return path


Paths = Annotated[list[Path], typer.Argument(metavar="FILE_OR_FOLDER...", parser=local_file)]


def local_folder(text: str) -> Path:
    if (path := _local(text)).is_file():
        raise typer.BadParameter(f"Directory {text!r} is a file.")
    return path


def _local(text: str) -> Path:
    if is_url(text):
        raise typer.BadParameter(f"`sunray read` takes only local paths. For {text}, use `sunray batch`.")
    return Path(text)
