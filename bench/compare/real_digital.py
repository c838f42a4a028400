"""The embedded engine beside pymupdf4llm and liteparse, on real born-digital PDFs."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from unittest.mock import patch

import httpx
import pymupdf

from bench import documents, servers
from bench.compare.contenders import Comparison, Peer, config
from bench.compare.interleave import Contender, interleave
from bench.true_answers import PUBLIC

_CORES = len(os.sched_getaffinity(0))


def _pymupdf4llm(pdf: bytes) -> str:
    import pymupdf4llm

    with pymupdf.open(stream=pdf) as document:
        return str(pymupdf4llm.to_markdown(document, use_ocr=False))


def _liteparse(pdf: bytes) -> str:
    from liteparse import LiteParse

    return str(LiteParse(ocr_enabled=False, output_format="markdown", quiet=True).parse(pdf).text)


_PEERS = {"pymupdf4llm": _pymupdf4llm, "liteparse": _liteparse}


def _sunray(client: httpx.Client, pdf: bytes) -> str:
    pages = json.loads(client.post("/v1/read", content=pdf).raise_for_status().content)["pages"]
    if failed := [page for page in pages if page["error"]]:
        raise RuntimeError(f"Page {failed[0]['number']} was not read: {failed[0]['error']}")
    return "\n".join(block["text"] for page in pages for block in page["blocks"])


def _in_an_idle_process(idle: SimpleQueue[Peer], read: Callable[[bytes], str], pdf: bytes) -> str:
    process = idle.get()
    try:
        return process.run(read, pdf)
    finally:
        idle.put(process)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text))


def compare(rounds: int, folders: Sequence[Path] = ()) -> Iterator[Comparison]:
    """Without folders it takes the public PDFs, if this checkout has them."""
    folders = folders or [PUBLIC / kind for kind in ("markdown", "headings", "tables", "fields")]
    texts = {(pdf := path.read_bytes()): documents.texts(pdf) for folder in folders for path in folder.glob("*.pdf")}
    if not texts:
        print("There are no PDFs for real_digital. Give it a --folder.")
        return
    pdfs = sorted(texts, key=lambda pdf: len(texts[pdf]), reverse=True)  # So that no core idles at the end.
    pages, read = sum(map(len, texts.values())), dict[str, list[str]]()

    with ExitStack() as stack:
        server = stack.enter_context(servers.sunray(config("serve_app:build", engine="embedded")))
        client = stack.enter_context(httpx.Client(base_url=server.url, timeout=None, trust_env=False))
        readers, processes = {"sunray": partial(_sunray, client)}, {"sunray": [server.process]}
        stack.enter_context(patch.dict(os.environ, ORT_INTRA_OP_NUM_THREADS="1"))
        for name, function in _PEERS.items():
            idle, peers = SimpleQueue[Peer](), [stack.enter_context(Peer()) for _ in range(_CORES)]
            for peer in peers:
                idle.put(peer)
            readers[name], processes[name] = partial(_in_an_idle_process, idle, function), [p.process for p in peers]

        def run(name: str, files: list[bytes]) -> None:
            with ThreadPoolExecutor(2 * _CORES) as pool:  # For each core, a file being read and one waiting.
                read[name] = list(pool.map(readers[name], files))

        for name in readers:
            run(name, [documents.born_digital(3, seed) for seed in range(_CORES)])
        contenders = {name: Contender(partial(run, name, pdfs), pages, processes[name]) for name in readers}
        speeds = interleave(contenders, rounds)

    own = [_words(" ".join(texts[pdf])) for pdf in pdfs]
    kept = {name: sum((a & _words(b)).total() for a, b in zip(own, read[name], strict=True)) for name in readers}
    for name in _PEERS:
        note = f"{pages} pages; {kept['sunray']} and {kept[name]} of their {sum(map(Counter.total, own))} words"
        yield Comparison(f"real_digital_vs_{name}", speeds["sunray"], speeds[name], "pages/s", note)
