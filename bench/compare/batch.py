"""`sunray batch` with a stand-in engine: its speed beside the service's, and its memory on ten times the files."""

import os
import tempfile
import uuid
from collections.abc import AsyncGenerator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil
import yaml

from bench import documents, servers
from bench.compare.contenders import Comparison, Peer, config, read
from bench.compare.interleave import Contender, interleave
from bench.engines import Instant
from deployments.core.chat import Delta, Prompt
from deployments.settings import Settings
from serve_app.batch import dataset, fleet
from serve_app.batch.order import Order
from serve_app.batch.run import planned
from serve_app.batch.sources import Listing
from serve_app.cli.batch_report import BatchReport
from serve_app.cli.batch_run import batch_ray, read_archive
from serve_app.cli.launch import LOCAL, prepare_environment

_ARGS: dict[str, Any] = {"gpus_per_replica": 0, "rasterizers": len(os.sched_getaffinity(0)), "self_test": "off"}
_FILES, _PAGES = 240, 4  # Of the speed's comparison, and of each of its files.
_AT_ONCE = 16  # Requests, as `sunray read` sends them.
_FEW, _MANY = 2_000, 20_000
_SAMPLE_S = 2  # Adding up the PSS of every process takes a tenth of a second.
_UNTIL_THE_PEER_ENDS = ExitStack()


class _OneLine(Instant):
    """A whole page's answer would make the 22,000 files take twice as long."""

    async def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Delta]:
        yield Delta('<div data-bbox="50 200 950 800" data-label="Text"><p>The ferry leaves.</p></div>', finish="stop")


def compare(rounds: int) -> Iterator[Comparison]:
    yield speed(rounds)
    note = f"PSS of all processes, on {_MANY:,} and {_FEW:,} files; a stand-in engine; one round"
    yield Comparison("batch_memory_10x", [peak_mb(_MANY)], [peak_mb(_FEW)], "MB", note)


def speed(rounds: int) -> Comparison:
    pdf = documents.born_digital(_PAGES)
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.sunray(config("bench.engines:instant", **_ARGS)) as server,
        Peer() as peer,
        ThreadPoolExecutor(_AT_ONCE) as threads,
    ):

        def contenders(count: int) -> dict[str, Contender]:
            source = _archive(Path(folder, str(count)), pdf, count)

            def send() -> None:
                list(threads.map(lambda file: read(server, file.read_bytes()), source.iterdir()))

            return {
                "batch": Contender(partial(peer.run, _read_on_warm_replicas, source), count * _PAGES, [peer.process]),
                "http": Contender(send, count * _PAGES, [server.process]),
            }

        peer.run(_at_home, folder)
        peer.run(_read_on_warm_replicas, _archive(Path(folder, "first"), pdf, 1))  # Starts Ray, without pauses.
        interleave(contenders(_AT_ONCE), 1)  # Warms both up.
        speeds = interleave(contenders(_FILES), rounds)
    note = f"{_FILES} files of {_PAGES} pages; a stand-in engine; with the start of Ray Data's own workers"
    return Comparison("batch_vs_http", speeds["batch"], speeds["http"], "pages/s", note)


def peak_mb(count: int) -> float:
    peak = 0
    with tempfile.TemporaryDirectory() as folder, Peer() as peer:
        source, path = _archive(Path(folder, "in"), documents.strip(), count), Path(folder, "config.yaml")
        path.write_text(yaml.safe_dump(config("serve_app:build", **_ARGS, dpi=36, cross_check=False)))
        peer.run(_at_home, folder)
        run = peer.start(_whole_command, source, path)
        while wait([run], _SAMPLE_S).not_done:
            with suppress(psutil.NoSuchProcess):
                processes = peer.process, *peer.process.children(recursive=True)
                peak = max(peak, sum(process.memory_full_info().pss for process in processes))
        if run.result():
            raise RuntimeError("Some files were not read.")
    return peak / 2**20


def _archive(folder: Path, pdf: bytes, count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.pdf").write_bytes(pdf)
    return folder


def _at_home(folder: str) -> None:
    os.environ["HOME"] = folder
    prepare_environment(LOCAL)


def _whole_command(source: Path, path: Path) -> int:
    return read_archive(str(source), Order(f"{source}-out"), path, None, choose_engine=lambda _: _OneLine)


@cache
def _replicas() -> fleet.Fleet:
    _UNTIL_THE_PEER_ENDS.enter_context(batch_ray(None, {}))
    return _UNTIL_THE_PEER_ENDS.enter_context(fleet.running(Settings(**_ARGS), Instant, Order("").options))


def _read_on_warm_replicas(source: Path) -> None:
    """From the listing to the last shard."""
    order, report, replicas = Order(f"{source}-{uuid.uuid4().hex}"), BatchReport(), _replicas()
    listing = Listing(str(source), order.destination, report.warn)
    with planned(order, replicas.settings, listing) as run, report.progress(run.plan.left):
        run.write(dataset.outcomes(run.plan, replicas, order), report.add)
    if report.problems:
        raise RuntimeError("Some files were not read.")
