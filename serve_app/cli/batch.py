"""`sunray batch`."""

from pathlib import Path
from typing import Annotated

import typer

from deployments.options import Mode, TextLayer
from serve_app.batch.order import BatchFormat, Order
from serve_app.cli import arguments
from serve_app.cli.arguments import checked_options
from serve_app.cli.launch import LOCAL, prepare_environment
from serve_app.files.locations import normalized


def batch(
    source: Annotated[str, typer.Argument(help="A folder, a quoted glob, an fsspec URL, or a manifest of paths.")],
    out: Annotated[str, typer.Option("--out", "-o", help="A folder or an fsspec URL: new, or of an earlier run.")],
    format: Annotated[BatchFormat, typer.Option(help="parquet and jsonl give a row for each file.")] = "parquet",
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Read the files that failed again.")] = False,
    exclude: arguments.Exclude = None,
    address: Annotated[str | None, typer.Option(help="Of a Ray cluster that this machine is in, or `auto`.")] = None,
    config: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="The service's config.")] = None,
    pages: Annotated[str | None, typer.Option(help="Of each file, as in 1-3,7,10-")] = None,
    dpi: int | None = None,
    mode: Mode = "page",
    text_layer: TextLayer | None = None,
    pictures: Annotated[bool, typer.Option("--pictures", help="Put the figures in the Markdown.")] = False,
    languages: arguments.Languages = None,
    second_reading: arguments.SecondReading = False,
    links: arguments.Links = False,
    comments: arguments.Comments = False,
    notices: arguments.NoticesOption = "show",
    page_markers: arguments.PageMarkers = False,
    chunk_size: arguments.ChunkSize = arguments.CHUNK_SIZE,
    password: arguments.Password = None,
) -> None:
    """Read a whole archive on Ray Data. Run it again, and it does only what is missing."""
    asked = checked_options(locals())
    if address and address.startswith("ray://"):
        raise typer.BadParameter("Ray Data does not run over Ray Client. Use `ray job submit`, with --address auto.")
    prepare_environment(address or LOCAL)
    from serve_app.cli.batch_run import read_archive  # Ray reads those variables when it is imported.

    order = Order(normalized(out), format, asked, password)
    raise typer.Exit(read_archive(source, order, config, address, retry_failed, exclude=exclude or ()))
