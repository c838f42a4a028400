"""The `sunray` command."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from deployments.export import FORMATS, FormatName
from deployments.options import Mode, TextLayer
from serve_app.cli import arguments, reading, servers
from serve_app.cli.arguments import checked_options, local_folder
from serve_app.cli.batch import batch
from serve_app.cli.extract import extract
from serve_app.cli.launch import FailedStart, prepare_environment
from serve_app.cli.plan import plan
from serve_app.cli.report import Report
from serve_app.cli.service import Unusable, ready_client
from serve_app.cli.webhook_secret import webhook_secret
from serve_app.version import VERSION

_DRAIN_S = 20  # For open requests to finish at the end. Kubernetes waits 30 s in all.

app = typer.Typer(
    help="PDFs and images in; Markdown, HTML and located blocks out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"sunray {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show it, and exit.")] = False,
) -> None:
    pass


@app.command()
def read(
    paths: arguments.Paths,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", parser=local_folder, help="Where results go. One file is printed by default."),
    ] = None,
    format: FormatName = "markdown",
    pages: arguments.Pages = None,
    pictures: Annotated[bool, typer.Option("--pictures", help="Also cut out the figures.")] = False,
    dpi: int | None = None,
    mode: Mode = "page",
    text_layer: TextLayer | None = None,
    languages: arguments.Languages = None,
    second_reading: arguments.SecondReading = False,
    links: arguments.Links = False,
    comments: arguments.Comments = False,
    notices: arguments.NoticesOption = "show",
    page_markers: arguments.PageMarkers = False,
    chunk_size: arguments.ChunkSize = arguments.CHUNK_SIZE,
    password: arguments.Password = None,
    url: arguments.Url = None,
    wait: arguments.Wait = 600,
    config: arguments.Config = None,
    at_once: arguments.AtOnce = 16,
    force: Annotated[bool, typer.Option("--force", help="Read files that are done, and replace any result.")] = False,
    exclude: arguments.Exclude = None,
    prune: Annotated[bool, typer.Option("--prune", help="Remove results whose file has gone or now fails.")] = False,
) -> None:
    """Read files, or all the documents in folders. Without --url, this starts the service itself."""
    asked = checked_options(locals())
    if url and config:
        raise typer.BadParameter("--config is for a service that this command starts, so not with --url.")
    chosen = servers.read_config(config) if config else None
    output = FORMATS[format]
    options = output.options(asked)
    report = Report(work := plan(paths, out, output, options, exclude or [], force, prune))
    try:
        if reading.needs_service(work, url, chosen):
            with ready_client(url, chosen, wait) as client:
                reading.read_all(client, options, password, output, at_once, report)
        report.settle_stale_results()
    finally:
        report.show()
    raise typer.Exit(bool(report.failures))


app.command()(batch)
app.command()(webhook_secret)
app.command()(extract)


@app.command()
def serve(
    config: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, help="A Serve config.")] = None,
    host: Annotated[str | None, typer.Option(help="127.0.0.1, unless the config names another.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="8000, unless the config names another.")] = None,
    drain: Annotated[float, typer.Option(min=0, help="Seconds for open requests to finish at the end.")] = _DRAIN_S,
) -> None:
    """Run the service until Ctrl-C or SIGTERM."""
    chosen = servers.read_config(config) if config else servers.DEFAULT_CONFIG
    given = {name: value for name, value in {"host": host, "port": port}.items() if value}
    http = {"host": "127.0.0.1"} | (chosen.get("http_options") or {}) | given
    prepare_environment(None)
    from serve_app.cli import serving  # Ray reads those variables when it is imported.

    serving.run(chosen | {"http_options": http}, drain)


@app.command()
def doctor(
    config: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, help="A Serve config.")] = None,
) -> None:
    """Check that this machine can serve the config. Exits with 1 if it cannot, and says what to do."""
    from serve_app.cli.doctor.examination import examine

    failed = False
    for finding in examine(servers.read_config(config) if config else servers.DEFAULT_CONFIG):
        typer.echo(str(finding))
        failed |= finding.status == "FAIL"
    raise typer.Exit(failed)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a service that we started is ended too.
    try:
        app()
    except (FailedStart, Unusable, OSError) as error:
        sys.exit(str(error))
