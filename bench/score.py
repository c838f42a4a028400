"""Reading the same files with several configs or checkpoints, and comparing what each read."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import httpx
from rapidfuzz.distance import Levenshtein

from bench import servers
from bench.servers import Config
from deployments.rasterizer.files import open_file
from deployments.settings import Settings

Pages = dict[tuple[Path, int], Path]  # Where each page of each file is saved.


def score(targets: Mapping[str, Config], files: Sequence[Path], folder: Path) -> list[dict[str, Any]]:
    """A file's truth is the `.txt` beside it, with form feeds between pages, or else the first target's reading."""
    rows, truth = [], _truths(files)
    for name, config in targets.items():
        weights = Settings(**config["applications"][0].get("args") or {}).weights
        row: dict[str, Any] = {"target": name, "size_mb": size_mb(Path(weights))}
        rows.append(row)
        places = _places(files, folder / f"{Path(name).stem}-{_digest(json.dumps(config).encode())}")
        try:
            _read_missing(config, places)
        except servers.FailedStart as failure:
            (log := folder / f"{Path(name).stem}.log").write_text(str(failure))
            row["errors"] = f"did not start; see {log}"
            continue
        pages = {key: json.loads(path.read_bytes()) for key, path in places.items() if path.exists()}
        read = {key: _plain(" ".join(block["text"] for block in page["blocks"])) for key, page in pages.items()}
        if len(rows) == 1:
            truth = read | truth
        known = [key for key in places if key in truth]
        wrong = sum(Levenshtein.distance(truth[key], read.get(key, "")) for key in known)
        row["cer"] = wrong / max(1, sum(len(truth[key]) for key in known)) if known else None
        row["pages_s"] = len(pages) / sum(page["seconds"] for page in pages.values()) if pages else None
        row["warned"] = sum(bool(page["warnings"]) for page in pages.values())
        row["errors"] = len(places) - len(pages)
    return rows


def _truths(files: Sequence[Path]) -> dict[tuple[Path, int], str]:
    texts = {
        file: path.read_text(encoding="utf-8-sig") for file in files if (path := file.with_suffix(".txt")).exists()
    }
    return {(file, n): _plain(page) for file, text in texts.items() for n, page in enumerate(text.split("\f"), 1)}


def _plain(text: str) -> str:
    return " ".join(text.split())


def _digest(data: bytes) -> str:
    """In a name, so that a changed config or file is read again."""
    return hashlib.sha256(data).hexdigest()[:8]


def _places(files: Sequence[Path], folder: Path) -> Pages:
    folder.mkdir(parents=True, exist_ok=True)
    places: Pages = {}
    for file in files:
        name = f"{file.stem}-{_digest(data := file.read_bytes())}"
        places |= {
            (file, n + 1): folder / f"{name}-{n + 1}.json" for n in range(open_file(memoryview(data)).page_count)
        }
    return places


def _read_missing(config: Config, places: Pages) -> None:
    """A page that fails is not saved, so the next run tries it again."""
    missing: dict[Path, list[str]] = {}
    for (file, number), path in places.items():
        if not path.exists():
            missing.setdefault(file, []).append(str(number))
    if not missing:
        return
    with servers.sunray(config) as server, httpx.Client(base_url=server.url, timeout=None, trust_env=False) as client:
        for file, numbers in missing.items():
            query = {"format": "ndjson", "pages": ",".join(numbers), "text_layer": "never"}
            last, rest = time.perf_counter(), b""
            with client.stream("POST", "/v1/read", params=query, content=file.read_bytes()) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for page in map(json.loads, lines):
                        page["seconds"], last = time.perf_counter() - last, time.perf_counter()
                        if not page["error"]:
                            path = places[file, page["number"]]
                            path.with_suffix(".part").write_text(json.dumps(page))
                            path.with_suffix(".part").replace(path)


def size_mb(weights: Path) -> float | None:
    return sum(path.stat().st_size for path in weights.glob("*.safetensors")) / 2**20 or None
