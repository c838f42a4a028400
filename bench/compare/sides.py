import io
import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.pool import Pool
from statistics import median
from typing import Any
from unittest.mock import patch

import httpx

from bench.servers import Config, Server
from serve_app.placement import HEAP_ENVIRONMENT

_HTTP = httpx.Client(timeout=1800, trust_env=False, headers={"Connection": "close"})


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: list[float]  # A figure for each round.
    theirs: list[float]
    unit: str
    target: float | None
    note: str = ""
    at_most: bool = False
    void: bool = False  # A condition of the comparison was not met.

    @property
    def ratios(self) -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    def row(self) -> dict[str, Any]:
        ratio = median(self.ratios)
        met = self.target and not self.void and (ratio <= self.target if self.at_most else ratio >= self.target)
        return {
            "name": self.name,
            "ratio": ratio,
            "lowest": min(self.ratios),
            "highest": max(self.ratios),
            "target": self.target and f"{'≤' if self.at_most else '≥'} {self.target:g}",
            "met": met,
            "sunray": median(self.ours),
            "other": median(self.theirs),
            "unit": self.unit,
            "note": self.note,
        }


def race(
    sides: Mapping[str, Callable[[], object]], pages: int, rounds: int, **other_pages: int
) -> dict[str, list[float]]:
    """Each side's pages a second in each round. A different side starts each round.

    `other_pages` names the sides that read more or fewer than `pages`.
    """
    speeds: dict[str, list[float]] = {name: [] for name in sides}
    names = list(sides)
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            started = time.perf_counter()
            sides[name]()
            speeds[name].append(other_pages.get(name, pages) / (time.perf_counter() - started))
            print(f"round {turn + 1}: {name} {speeds[name][-1]:.3g} pages/s", flush=True)
    return speeds


def processes(count: int) -> Pool:
    """For a peer, with the heap that Sunray gives its own."""
    with patch.dict(os.environ, HEAP_ENVIRONMENT):
        return get_context("spawn").Pool(count)


def config(import_path: str, **args: Any) -> Config:
    return {"applications": [{"name": "ocr", "import_path": import_path, "args": args}]}


def read(server: Server, pdf: bytes, **query: Any) -> list[dict[str, Any]]:
    # Given bytes, httpx would copy all that is left of them after each write to the socket.
    response = _HTTP.post(f"{server.url}/v1/read", content=io.BytesIO(pdf), params=query)
    pages = json.loads(response.raise_for_status().content)["pages"]
    if unread := [page for page in pages if page["error"] or page["source"] == "blank"]:
        raise RuntimeError(f"Page {unread[0]['number']} was not read: {unread[0]['error']}")
    return pages
