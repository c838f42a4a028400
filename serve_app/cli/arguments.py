"""Checking the arguments that `read` and `batch` share."""

from pathlib import Path
from typing import Any

import typer
from pydantic import ValidationError

from deployments.options import Options
from serve_app.batch.locations import is_url


def checked_options(**given: Any) -> Options:
    try:
        return Options(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise typer.BadParameter(cause, param_hint=f"--{problem['loc'][0]}".replace("_", "-")) from None


def local_file(text: str) -> Path:
    if not (path := _local(text)).exists():
        raise typer.BadParameter(f"Path {text!r} does not exist.")
    return path


def local_folder(text: str) -> Path:
    if (path := _local(text)).is_file():
        raise typer.BadParameter(f"Directory {text!r} is a file.")
    return path


def _local(text: str) -> Path:
    if is_url(text):
        raise typer.BadParameter(f"`sunray read` takes only local paths. For {text}, use `sunray batch`.")
    return Path(text)
