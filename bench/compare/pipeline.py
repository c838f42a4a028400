"""Everything but the model, with a stand-in engine."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from statistics import harmonic_mean
from typing import Any

import httpx
import psutil
import pymupdf

from bench import documents, servers
from bench.compare.contenders import Comparison, Peer, config, read
from bench.compare.interleave import Contender, interleave
from bench.true_answers import given_to_engines
from deployments.inference.models.surya import SURYA

_CORES = len(os.sched_getaffinity(0))
_UPLOADS, _UPLOAD_MB = 4, 150
_FRONT_END = {"gpus_per_replica": 0, "rasterizers": _CORES, "self_test": "off"}
_INSTANT = config("bench.engines:instant", **_FRONT_END)


def _render(pdf: bytes, numbers: range) -> None:
    with pymupdf.open(stream=pdf) as document:
        for number in numbers:
            document[number].get_pixmap(dpi=SURYA.sizing.dpi)


def front_end(rounds: int) -> Iterator[Comparison]:
    digital = documents.born_digital(80)
    kinds = {"digital": digital, "scans": documents.scanned(digital)}
    shares = [range(80 * core // _CORES, 80 * (core + 1) // _CORES) for core in range(_CORES)]
    speeds = {}
    truthful = config("bench.engines:truthful", **_FRONT_END)
    with given_to_engines(*kinds.values()), servers.sunray(truthful) as server, ExitStack() as stack:
        peers = [stack.enter_context(Peer()) for _ in shares]

        def bare(pdf: bytes) -> None:
            for drawing in [peer.start(_render, pdf, share) for peer, share in zip(peers, shares, strict=True)]:
                drawing.result()

        for kind, pdf in kinds.items():
            contenders = {
                "sunray": Contender(partial(read, server, pdf), 80, [server.process]),
                "bare": Contender(partial(bare, pdf), 80, [peer.process for peer in peers]),
            }
            interleave(contenders, 1)  # Warms both up.
            speeds[kind] = interleave(contenders, 3 * rounds)  # A round takes only seconds.
    ours, theirs = (
        [harmonic_mean(pair) for pair in zip(*(s[contender] for s in speeds.values()), strict=True)]
        for contender in contenders
    )
    yield Comparison("front_end", ours, theirs, "pages/s", "the two below together, at 192 dpi")
    for kind, speed in speeds.items():
        yield Comparison(f"front_end_{kind}", speed["sunray"], speed["bare"], "pages/s")


def routes(rounds: int) -> Iterator[Comparison]:
    """Nothing is paused, since a simulated GPU would go on working."""
    digital = documents.born_digital(20)
    with pymupdf.open(stream=digital) as both:
        both.insert_pdf(pymupdf.open(stream=(scans := documents.scanned(digital))))
        both.select([index for number in range(20) for index in (number, 20 + number)])
        pdf = both.tobytes()
    with (
        given_to_engines(digital, scans),
        servers.sunray(config("bench.engines:truthful_timed", **_FRONT_END)) as server,
    ):

        def post(path: str, **request: Any) -> None:
            httpx.post(server.url + path, timeout=None, trust_env=False, **request).raise_for_status()

        contenders = {
            "read": Contender(partial(read, server, pdf), 40),
            "legacy": Contender(partial(post, "/v1/api/ai/suya_ocr/", files={"file": pdf}), 40),
            "pdf": Contender(partial(post, "/v1/read?format=pdf", content=pdf), 40),
        }
        read(server, digital, pages="1-4")  # Warms it up.
        speeds = interleave(contenders, rounds)
    for name in "legacy", "pdf":
        yield Comparison(f"{name}_vs_read", speeds[name], speeds["read"], "pages/s", "a simulated GPU; half scans")


def scaling(rounds: int) -> Iterator[Comparison]:
    def replicas(count: int) -> servers.Config:
        fixed = {"gpus_per_replica": 0, "rasterizers": 1, "vllm": {"max_num_seqs": 4}, "dpi": 96, "self_test": "off"}
        return config("bench.engines:timed", replicas=count, **fixed)

    seconds, digital = 15, documents.born_digital(6)
    with servers.sunray(replicas(1)) as one, servers.sunray(replicas(4), logical_cpus=6) as four:
        short, long = (documents.lengthened(digital, count * 4 * seconds) for count in (1, 4))
        # Each contender gets the same pages for each of its replicas.
        # Neither is paused, since a simulated GPU would go on working.
        contenders = {
            "four": Contender(partial(read, four, long), 16 * seconds),
            "one": Contender(partial(read, one, short), 4 * seconds),
        }
        speeds = interleave(contenders, rounds)
    yield Comparison("scaling_4", speeds["four"], speeds["one"], "pages/s", "simulated GPUs")


def memory(rounds: int) -> Iterator[Comparison]:
    """One round only: each figure needs a fresh service, and varies little."""
    yield Comparison("memory_10x", [_peak_mb(2000)], [_peak_mb(200)], "MB", "PSS of all processes")


def uploads(rounds: int) -> Iterator[Comparison]:
    """One round only, since a process keeps some of what it has once had."""
    pdf = documents.padded(documents.born_digital(1), _UPLOAD_MB * 2**20)

    def at_a_gigabit() -> Iterator[bytes]:
        for start in range(0, len(pdf), 2**20):
            yield pdf[start : start + 2**20]
            time.sleep(_UPLOADS * 2**20 * 8 / 10**9)

    ingress, proxy = _growth_mb(lambda: pdf)
    note = f"growth in RSS, for {_UPLOADS} uploads at once"
    yield Comparison("upload_memory", [ingress], [_UPLOAD_MB], "MB", note)
    yield Comparison("upload_memory_proxy", [proxy], [_UPLOAD_MB], "MB", "the same for Serve's proxy")
    ingress, _ = _growth_mb(at_a_gigabit)
    yield Comparison("upload_memory_gigabit", [ingress], [_UPLOAD_MB], "MB", "the ingress, at 1 Gbit/s in all")


def _growth_mb(body: Callable[[], bytes | Iterator[bytes]]) -> list[float]:
    """Of the ingress and of Serve's proxy."""
    with servers.sunray(_INSTANT) as server, ThreadPoolExecutor() as pool:
        read(server, documents.born_digital(1))
        watched = [_process_named(server, name) for name in ("Ingress", "ProxyActor")]
        before = {process: process.memory_info().rss for process in watched}
        growth = dict.fromkeys(before, 0)
        send = partial(httpx.post, f"{server.url}/v1/read", timeout=None, trust_env=False)
        readings = [pool.submit(send, content=body()) for _ in range(_UPLOADS)]
        while wait(readings, timeout=0.01).not_done:
            growth = {
                process: max(most, process.memory_info().rss - before[process]) for process, most in growth.items()
            }
        for reading in readings:
            reading.result().raise_for_status()
    return [most / 2**20 for most in growth.values()]


def _process_named(server: servers.Server, name: str) -> psutil.Process:
    [process] = [process for process in server.processes() if name in "".join(process.cmdline()[:1])]
    return process


def _peak_mb(pages: int) -> float:
    pdf, peak = documents.lengthened(documents.born_digital(6), pages), 0
    with servers.sunray(_INSTANT) as server, ThreadPoolExecutor() as pool:
        reading = pool.submit(read, server, pdf)
        while not reading.done():
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(process.memory_full_info().pss for process in server.processes()))
            time.sleep(0.5)
        assert len(reading.result()) == pages
    return peak / 2**20
