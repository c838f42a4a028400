import asyncio
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import httpx
import typer
import yaml

from bench import documents, servers, transcripts
from bench import score as scoring
from bench import tune as tuning
from bench.check import measure as measure_check
from bench.compare import batch, ceiling, checking, document, embedded, native, pipeline, placing, real_digital, serving
from bench.compare.contenders import Comparison
from bench.gpu import measure as measure_card
from bench.load import Load, Schema
from bench.report import machine, markdown_table, plot, record_ratios, report
from deployments.errors import Refusal
from deployments.inference.models.catalog import MODELS
from deployments.inference.models.surya import SURYA
from deployments.rasterizer.files import open_file

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

RESULTS = Path("bench-results")
GROUPS: dict[str, Callable[[int], Iterable[Comparison]]] = {
    "ceiling": ceiling.compare,
    "front_end": pipeline.front_end,
    "routes": pipeline.routes,
    "placing": placing.compare,
    "checking": checking.compare,
    "scaling": pipeline.scaling,
    "memory": pipeline.memory,
    "uploads": pipeline.uploads,
    "batch": batch.compare,
    "document": document.compare,
    "native": native.compare,
    "embedded": embedded.compare,
    "real_digital": real_digital.compare,
}
ON_REQUEST = {"serving": serving.compare}  # This is long, and on a CPU it mostly measures Ray's timers.

Files = Annotated[
    list[Path] | None, typer.Option("--file", exists=True, dir_okay=False, help="Repeat it. Made-up pages by default.")
]
ConfigFile = Annotated[Path, typer.Option(exists=True, dir_okay=False)]
Requests = Annotated[int, typer.Option(min=1)]


def _files(paths: list[Path] | None, count: int, seed: int = 0) -> list[tuple[bytes, int]]:
    files = [path.read_bytes() for path in paths or []] or [documents.born_digital(1, seed + n) for n in range(count)]
    return [(data, open_file(memoryview(data)).page_count) for data in files]


@app.command()
def load(
    target: Annotated[str, typer.Argument(help="A service's URL, or a config to start.")],
    files: Files = None,
    schema: Schema = "sunray",
    model: Annotated[str, typer.Option(help="For the openai schema.")] = "sunray",
    requests: Requests = 64,
    concurrency: Annotated[list[int] | None, typer.Option(min=1, help="Requests at once. Repeat it to sweep.")] = None,
    rate: Annotated[list[float] | None, typer.Option(min=0.001, help="Arrivals a second. Repeat it to sweep.")] = None,
    out: Path = RESULTS / "load.json",
) -> None:
    """Measure throughput and latency under load."""
    if concurrency and rate:
        raise typer.BadParameter("Give --concurrency or --rate, not both.")
    kind, levels = ("rate", rate) if rate else ("concurrency", concurrency or [8])
    rows = []
    with nullcontext() if "://" in target else servers.sunray(servers.read_config(Path(target))) as server:
        for step, level in enumerate(levels):
            sent = _files(files, requests, seed=step * requests)  # New ones at each level, which no cache has seen.
            run = Load(server.url if server else target, sent, requests, schema, model).run
            rows.append({kind: level} | asyncio.run(run(rate=level) if rate else run(concurrency=int(level))))
    report(rows, out)
    if len(rows) > 1:
        plot(rows, kind, ["pages_s", "p95_s"], out.with_suffix(".png"))
    raise typer.Exit(not any(row["pages_s"] for row in rows))


@app.command()
def compare(
    groups: Annotated[list[str] | None, typer.Argument(help=f"By default {', '.join(GROUPS)}. Or serving.")] = None,
    rounds: Requests = 3,
    folders: Annotated[
        list[Path] | None,
        typer.Option("--folder", exists=True, file_okay=False, help="Of PDFs, for real_digital. Repeat it."),
    ] = None,
) -> None:
    """Measure Sunray beside its peers, report against bench/targets.yaml, and write the ratios to bench.json."""
    known = GROUPS | ON_REQUEST | {"real_digital": partial(real_digital.compare, folders=folders or ())}
    if unknown := set(groups or []) - set(known):
        raise typer.BadParameter(f"There is no group {unknown.pop()!r}.")
    rows = [comparison.row() for name in groups or GROUPS for comparison in known[name](rounds)]
    report(rows, RESULTS / "compare.json")
    record_ratios(rows)


@app.command()
def drafts(
    files: Files = None,
    only_alone: Annotated[bool, typer.Option("--only-alone", help="Only the pages one at a time.")] = False,
) -> None:
    """Measure drafted decoding on Granite-Docling, and add the ratios to bench.json. A file gives its first page."""
    from bench.drafts import measure

    pages, ratios = asyncio.run(measure({path.name: path.read_bytes() for path in files or []}, only_alone))
    report(pages, RESULTS / "draft-pages.json")
    report(ratios, RESULTS / "drafts.json")
    record_ratios(ratios)


@app.command()
def tune(
    config: ConfigFile = Path("configs/surya-24gb.yaml"),
    files: Files = None,
    p95: Annotated[float, typer.Option(min=0.001, help="The limit on a request's latency, in seconds.")] = 60,
    trials: Annotated[int, typer.Option(min=1, help="In all, counting those of earlier runs.")] = 40,
    requests: Requests = 512,
    concurrency: Requests = 128,
    out: Path = RESULTS / "tune",
) -> None:
    """Search for the fastest settings, and write them as a config."""
    work, gpus = Load("", _files(files, requests + 1), requests), len(machine()["gpus"])
    rows = tuning.tune(servers.read_config(config), work, concurrency, p95, trials, gpus, out)
    report(rows, out / "trials.json")
    plot(rows, "trial", ["pages_s", "p95_s"], out / "trials.png")
    if not (out / "best.yaml").exists():
        sys.exit("No trial stayed under the limit without errors.")
    print(f"The winner: serve run {out / 'best.yaml'}")


@app.command()
def quantize(
    model: Annotated[str, typer.Option(help="Whose prompt and image size to calibrate with.")] = SURYA.id,
    weights: Annotated[str | None, typer.Option(help="A folder, if they are not the hub's.")] = None,
    methods: Annotated[list[str] | None, typer.Option("--method", help="int8, gptq or awq. All by default.")] = None,
    files: Files = None,
    pages: Annotated[int, typer.Option(min=1, help="The most to calibrate on.")] = 128,
    out: Path = RESULTS / "checkpoints",
) -> None:
    """Make quantized checkpoints with llm-compressor."""
    if model not in MODELS or not set(methods or []) <= {"int8", "gptq", "awq"}:
        raise typer.BadParameter(f"The models are {', '.join(MODELS)}; the methods are int8, gptq and awq.")
    subprocess.run(["make", "--silent", ".venv-quantize/installed"], check=True)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        images = documents.write_calibration(_files(files, pages), MODELS[model].sizing, pages, Path(scratch))
        for method in methods or ("int8", "gptq", "awq"):
            arguments = [weights or model, method, MODELS[model].page_prompt, out / method, *images]
            failed = subprocess.run(
                [".venv-quantize/bin/python", "-m", "bench.quantize", *map(str, arguments)]
            ).returncode
            rows.append({"checkpoint": str(out / method), "made": not failed, "size_mb": scoring.size_mb(out / method)})
    report(rows, out / "quantize.json")
    raise typer.Exit(not all(row["made"] for row in rows))


@app.command()
def score(
    targets: Annotated[list[Path], typer.Argument(exists=True, help="Configs, or folders of weights.")],
    files: Files = None,
    config: ConfigFile = Path("configs/surya-24gb.yaml"),
    max_cer: Annotated[float | None, typer.Option(help="Fail above this character error rate.")] = None,
    out: Path = RESULTS / "score",
) -> None:
    """Serve each target in turn and score what it reads. Weights are served under --config."""
    base = servers.read_config(config)
    configs = {
        str(path): servers.with_args(base, {"model": str(path.resolve())})
        if path.is_dir()
        else servers.read_config(path)
        for path in targets
    }
    rows = scoring.score(configs, files or documents.write_samples(out / "samples"), out)
    report(rows, out / "score.json")
    raise typer.Exit(any(row["errors"] or (max_cer is not None and row["cer"] > max_cer) for row in rows))


@app.command()
def scans(
    target: Annotated[str, typer.Argument(help="A service's URL, or a config to start.")],
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False, help="Of images and PDFs.")],
    out: Path = RESULTS / "scans.json",
) -> None:
    """Score Sunray and plain RapidOCR on your own scans.

    Each scan has its transcript beside it in NAME.txt, with form feeds between pages. A receipt, or another paper
    with no raised, struck or ticked text, may also have NAME.tsv, where each line is a label, a tab and an amount.

    words: the F1 score of the words, whatever their order.
    numbers: the share of printed numbers that were read exactly.
    pairs: the share of amounts that come straight after their label.
    marks: invented superscripts, tick boxes and the like, a page, in the files that have a NAME.tsv.
    caught, alarms: the shares of misread numbers, and of right ones, that a notice quotes.
    """
    if empty := [folder for folder in folders if not transcripts.scans_in(folder)]:
        raise typer.BadParameter(f"{empty[0]} has no scan with a .txt transcript beside it.")
    with nullcontext() if "://" in target else servers.sunray(servers.read_config(Path(target))) as server:
        sunray = partial(transcripts.by_sunray, server.url if server else target.rstrip("/"))
        rows = transcripts.score(folders, {"sunray": sunray, "rapidocr": transcripts.by_rapidocr})
    report(rows, out)


@app.command()
def check(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    readings: Annotated[Path, typer.Option(exists=True, help="The output of `sunray read --format json`.")],
    password: str | None = None,
) -> None:
    """Show what the cross-check says of a model's readings, and how many planted faults it catches."""
    pages, faults = measure_check(files, readings, password)
    report(pages, RESULTS / "check-pages.json")
    report(faults, RESULTS / "check.json")


@app.command()
def gpu(
    config: ConfigFile = Path("serve_config.yaml"),
    pages: Annotated[int, typer.Option(min=1, help="Born digital, and as many scanned.")] = 256,
    out: Path = RESULTS / "gpu.md",
) -> None:
    """Try this machine's card, and write one report to attach to a bug."""
    result = measure_card(config, pages, out)
    print(markdown_table(result.rows), *result.failures, f"The report is in {out}", sep="\n")
    raise typer.Exit(not result.passed)


@app.command()
def twin(folder: Path = RESULTS / "twin") -> None:
    """Make a twin of Surya that recites one line, and a config that serves it on a CPU."""
    from bench.twin import RECITAL, twin_config

    config = twin_config(folder.resolve(), RECITAL)
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    print(folder / "config.yaml")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are ended too.
    try:
        app()
    except (servers.FailedStart, Refusal, OSError, httpx.TransportError) as error:
        sys.exit(str(error))
