"""The embedded engine beside the plain loops that people write around RapidOCR and Tesseract."""

import io
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

from PIL import Image

from bench import documents, servers
from bench.compare.contenders import Comparison, Peer, config, read
from bench.compare.interleave import Contender, interleave

_PAGES, _DPI = 6, 150
_CORES = len(os.sched_getaffinity(0))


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


def _fold(text: str) -> str:
    return re.sub(r"\W", "", text)


def _phrases_found(truth: list[str], pages: list[str]) -> int:
    """A phrase is a printed line or cell."""
    return sum(
        _fold(line) in _fold(page) for text, page in zip(truth, pages, strict=True) for line in text.splitlines()
    )


def compare(rounds: int) -> Iterator[Comparison]:
    digital = documents.born_digital(_PAGES)
    truth = documents.texts(digital)
    with servers.sunray(config("serve_app:build", engine="embedded")) as server, Peer() as rapid, Peer() as tesseract:
        readers: dict[str, Callable[[bytes], list[str]]] = {
            "sunray": lambda pdf: [" ".join(block["text"] for block in page["blocks"]) for page in read(server, pdf)],
            "rapidocr": partial(rapid.run, _rapidocr),
        }
        if shutil.which("tesseract"):
            readers["tesseract"] = partial(tesseract.run, _tesseract)
        processes = {"sunray": server.process, "rapidocr": rapid.process, "tesseract": tesseract.process}
        found: dict[str, int] = {}

        def run(name: str, pdf: bytes) -> None:
            found[name] = _phrases_found(truth, readers[name](pdf))

        for reader in readers.values():
            reader(documents.scanned(documents.born_digital(1, seed=1)))
        for kind, pdf, target in (("scans", documents.scanned(digital), 1), ("digital", digital, 5)):
            speeds = interleave(
                {name: Contender(partial(run, name, pdf), _PAGES, [processes[name]]) for name in readers}, rounds
            )
            for peer in list(readers)[1:]:
                note = f"{found['sunray']} and {found[peer]} of {_phrases_found(truth, truth)} phrases"
                aim, worse = target if peer == "rapidocr" else None, found["sunray"] < found[peer]
                yield Comparison(f"{kind}_vs_{peer}", speeds["sunray"], speeds[peer], "pages/s", aim, note, void=worse)
