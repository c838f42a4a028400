import io
import json
import os
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from statistics import median
from typing import Any, Self, TypeVar
from unittest.mock import patch

import httpx
import psutil

from bench.servers import Config, Server
from bench.targets import verdict
from serve_app.placement import HEAP_ENVIRONMENT

T = TypeVar("T")

_HTTP = httpx.Client(timeout=1800, trust_env=False, headers={"Connection": "close"})


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: list[float]  # A figure for each round.
    theirs: list[float]
    unit: str
    note: str = ""
    inverse: bool = False  # The ratio is theirs over ours.
    void: bool = False  # A condition of the comparison was not met.

    @property
    def ratios(self) -> list[float]:
        pairs = zip(self.ours, self.theirs, strict=True)
        return [theirs / ours if self.inverse else ours / theirs for ours, theirs in pairs]

    def row(self) -> dict[str, Any]:
        ratio = median(self.ratios)
        return {
            "name": self.name,
            "ratio": ratio,
            "lowest": min(self.ratios),
            "highest": max(self.ratios),
            **verdict(self.name, ratio, self.void),
            "sunray": median(self.ours),
            "other": median(self.theirs),
            "unit": self.unit,
            "note": self.note,
        }


class Peer:
    """A process for a peer to run in, with the heap that Sunray gives its own."""

    def __init__(self) -> None:
        with patch.dict(os.environ, HEAP_ENVIRONMENT):
            self._pool = ProcessPoolExecutor(1, get_context("spawn"))
            self.process = psutil.Process(self.run(os.getpid))

    def start(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._pool.submit(function, *arguments)

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        return self.start(function, *arguments).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in (*self.process.children(recursive=True), self.process):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._pool.shutdown()


def config(import_path: str, **args: Any) -> Config:
    return {"applications": [{"name": "ocr", "import_path": import_path, "args": args}]}


def read(server: Server, pdf: bytes, **query: Any) -> list[dict[str, Any]]:
    # Given bytes, httpx would copy all that is left of them after each write to the socket.
    response = _HTTP.post(f"{server.url}/v1/read", content=io.BytesIO(pdf), params=query)
    pages = json.loads(response.raise_for_status().content)["pages"]
    if unread := [page for page in pages if page["error"] or page["source"] == "blank"]:
        raise RuntimeError(f"Page {unread[0]['number']} was not read: {unread[0]['error']}")
    return pages
