"""The embedded engine beside the plain loops that people write around RapidOCR, Tesseract and pymupdf4llm."""

import io
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import psutil
import pymupdf
from PIL import Image

from bench import documents, servers
from bench.compare.contenders import Comparison, Peer, config, read
from bench.compare.interleave import Contender, interleave
from bench.servers import Server

_PAGES, _DPI = 6, 150
_DIGITAL_PAGES = 48  # Each takes a fraction of a second.
_FEW_WORDS = 300
_CORES = len(os.sched_getaffinity(0))


class _Reader(NamedTuple):
    read: Callable[[bytes], list[str]]  # From a PDF to each page's text.
    processes: list[psutil.Process]


@cache
def _models() -> Any:
    from rapidocr import RapidOCR

    # Its quickest on a CPU, for upright pages.
    quick = {
        "Global.use_cls": False,
        "Rec.rec_batch_num": 1,
        "EngineConfig.onnxruntime.intra_op_num_threads": _CORES,
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
    }
    return RapidOCR(params={"Global.log_level": "error"} | quick)


def _rapidocr(pdf: bytes) -> list[str]:
    return ["\n".join(_models()(image).txts or ()) for image in documents.images(pdf, _DPI)]


def _tesseract(pdf: bytes) -> list[str]:
    def page(image: Image.Image) -> str:
        image.save(file := io.BytesIO(), "PPM")
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
        command = ["tesseract", "-", "-", "--dpi", str(_DPI)]
        return subprocess.run(
            command, input=file.getvalue(), capture_output=True, env=environment, check=True
        ).stdout.decode()

    with ThreadPoolExecutor(_CORES) as pool:
        return list(pool.map(page, documents.images(pdf, _DPI)))


def _pymupdf4llm(pdf: bytes, numbers: list[int]) -> list[str]:
    import pymupdf4llm

    with pymupdf.open(stream=pdf) as document:
        return [
            page["text"] for page in pymupdf4llm.to_markdown(document, pages=numbers, page_chunks=True, use_ocr=False)
        ]


def _on_every_core(peers: list[Peer], pdf: bytes) -> list[str]:
    """pymupdf4llm uses one core, so each peer takes a stretch of the pages."""
    with pymupdf.open(stream=pdf) as document:
        shares = np.array_split(range(len(document)), len(peers))
    started = [peer.start(_pymupdf4llm, pdf, share.tolist()) for peer, share in zip(peers, shares, strict=True)]
    return [page for pages in started for page in pages.result()]


def _sunray(server: Server, pdf: bytes) -> list[str]:
    return [" ".join(block["text"] for block in page["blocks"]) for page in read(server, pdf)]


def _fold(text: str) -> str:
    return re.sub(r"\W", "", text)


def _phrases_found(truth: list[str], pages: list[str]) -> int:
    """A phrase is a printed line or cell."""
    return sum(
        _fold(line) in _fold(page) for text, page in zip(truth, pages, strict=True) for line in text.splitlines()
    )


def compare(rounds: int) -> Iterator[Comparison]:
    with servers.sunray(config("serve_app:build", engine="embedded")) as server:
        sunray = _Reader(partial(_sunray, server), [server.process])
        yield from _against_ocr(sunray, rounds)
        yield _against_pymupdf4llm(sunray, rounds)
        yield _ten_times_the_words(server, rounds)


def _against_ocr(sunray: _Reader, rounds: int) -> Iterator[Comparison]:
    digital = documents.born_digital(_PAGES)
    with Peer() as rapid, Peer() as tesseract:
        readers = {"sunray": sunray, "rapidocr": _Reader(partial(rapid.run, _rapidocr), [rapid.process])}
        if shutil.which("tesseract"):
            readers["tesseract"] = _Reader(partial(tesseract.run, _tesseract), [tesseract.process])
        for reader in readers.values():
            reader.read(documents.scanned(documents.born_digital(_CORES, seed=1)))
        truth = documents.texts(digital)
        yield from _compared("scans", readers, documents.scanned(digital), truth, rounds)
        yield from _compared("digital", readers, digital, truth, rounds)


def _against_pymupdf4llm(sunray: _Reader, rounds: int) -> Comparison:
    with ExitStack() as stack, patch.dict(os.environ, ORT_INTRA_OP_NUM_THREADS="1"):
        peers = [stack.enter_context(Peer()) for _ in range(_CORES)]
        other = _Reader(partial(_on_every_core, peers), [peer.process for peer in peers])
        other.read(documents.born_digital(3 * _CORES, seed=1))
        pdf, readers = documents.born_digital(_DIGITAL_PAGES), {"sunray": sunray, "pymupdf4llm": other}
        return next(_compared("digital", readers, pdf, documents.texts(pdf), rounds))


def _compared(
    kind: str, readers: dict[str, _Reader], pdf: bytes, truth: list[str], rounds: int
) -> Iterator[Comparison]:
    found: dict[str, int] = {}

    def run(name: str) -> None:
        found[name] = _phrases_found(truth, readers[name].read(pdf))

    contenders = {name: Contender(partial(run, name), len(truth), readers[name].processes) for name in readers}
    speeds = interleave(contenders, rounds)
    for peer in list(readers)[1:]:
        note = f"{found['sunray']} and {found[peer]} of {_phrases_found(truth, truth)} phrases"
        worse = found["sunray"] < found[peer]
        yield Comparison(f"{kind}_vs_{peer}", speeds["sunray"], speeds[peer], "pages/s", note, void=worse)


def _ten_times_the_words(server: Server, rounds: int) -> Comparison:
    processes = [server.process, *server.process.children(recursive=True)]

    def cpu_seconds(words: int) -> float:
        pdf, before = documents.figures(words), sum(sum(process.cpu_times()[:2]) for process in processes)
        read(server, pdf)
        return float(sum(sum(process.cpu_times()[:2]) for process in processes) - before)

    many, few = ([cpu_seconds(words) for _ in range(rounds)] for words in (10 * _FEW_WORDS, _FEW_WORDS))
    return Comparison("words_10x", many, few, "CPU s", f"{10 * _FEW_WORDS} and {_FEW_WORDS} cells")
