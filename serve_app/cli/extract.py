"""`sunray extract`."""

import asyncio
import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from deployments.core.decoding import decoded
from deployments.errors import Refusal
from deployments.options import TextLayer
from serve_app.cli import arguments, servers
from serve_app.cli.arguments import checked_options
from serve_app.cli.extract_run import Run
from serve_app.cli.extract_table import Row, as_csv, as_jsonl
from serve_app.cli.finding import find
from serve_app.cli.progress import console, print_note
from serve_app.cli.service import ready_client
from serve_app.extract.schema import Schema


def extract(
    paths: arguments.Paths,
    schema: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="A JSON Schema of the values.")],
    out: Annotated[Path, typer.Option("--out", "-o", dir_okay=False, help="The table: a .csv or .jsonl file.")],
    instructions: Annotated[str | None, typer.Option(help="For the language model.")] = None,
    pages: arguments.Pages = None,
    dpi: int | None = None,
    text_layer: TextLayer | None = None,
    languages: arguments.Languages = None,
    second_reading: arguments.SecondReading = False,
    password: arguments.Password = None,
    url: arguments.Url = None,
    wait: arguments.Wait = 600,
    config: arguments.Config = None,
    at_once: arguments.AtOnce = 4,
    force: Annotated[bool, typer.Option("--force", help="Do finished files again, and replace any table.")] = False,
    exclude: arguments.Exclude = None,
) -> None:
    """Make one table of the values in files, with a row for each. The service needs an `extractor`."""
    options = checked_options(locals()).model_dump(exclude_defaults=True)
    if out.suffix.lower() not in (".csv", ".jsonl"):
        raise typer.BadParameter("The table's name must end in .csv or .jsonl.", param_hint="--out")
    if bool(url) == bool(config):
        raise typer.BadParameter("Give --url of a running service, or --config to start one. It needs an `extractor`.")
    chosen, wanted = servers.read_config(config) if config else None, _read_schema(schema)
    found = find(paths, out, exclude or [])
    found.sources = [source for source in found.sources if source.path.resolve() != schema.resolve()]
    run = Run(found, out, options | {"schema": json.dumps(wanted.given), "instructions": instructions}, force)
    run.check_table()
    if run.waiting:
        with ready_client(url, chosen, wait) as client:
            ask = partial(client.extract, schema=wanted.given, instructions=instructions, password=password, **options)
            run.ask_all(ask, at_once)
    rows = run.rows()
    run.write_table(as_csv(rows, wanted.given) if out.suffix.lower() == ".csv" else as_jsonl(rows))
    _report(run, rows, out)
    raise typer.Exit(bool(found.failures))


def _read_schema(path: Path) -> Schema:
    try:
        return asyncio.run(Schema.parse(decoded(path.read_bytes()) or ""))
    except Refusal as refusal:
        raise typer.BadParameter(refusal.message.replace("`schema`", str(path), 1), param_hint="--schema") from None


def _report(run: Run, rows: list[Row], out: Path) -> None:
    for path, reason in sorted(run.found.skipped):
        print_note(f"{path}: Not read: {reason}", "yellow")
    for path, cause in sorted(run.found.failures):
        print_note(f"{path}: {cause}", "red")
    counts = {
        "done before": run.done_before,
        "with values to check": sum(bool(row.to_check) for row in rows),
        "failed": len(run.found.failures),
        "not read": len(run.found.skipped),
    }
    rest = "".join(f"; {count} {what}" for what, count in counts.items() if count)
    console.print(f"Wrote {len(rows)} row(s) to {out}{rest}.")
