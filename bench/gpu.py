"""One report on a machine's card, to attach to a bug: the doctor's lines, accuracy and speed. Its pages are made up."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import yaml
from rapidfuzz.distance import Levenshtein

from bench import documents, servers
from bench.compare.contenders import read
from bench.report import machine, markdown_table
from bench.servers import Config
from deployments.inference.arguments import VLLM_ENVIRONMENT, vllm_arguments
from deployments.inference.cards import installed_cards
from deployments.inference.models.catalog import model_of
from deployments.inference.models.surya import SURYA
from deployments.markup.sanitize import sanitized
from deployments.markup.text import to_text
from deployments.settings import Settings
from serve_app.placement import HEAP_ENVIRONMENT

MAX_CER = 0.02  # The pages are clean print.

_SURYA_PYTHON = Path(__file__).parents[1] / ".venv-surya/bin/python"
_LOG_LINES = 150  # Of each log that goes into the report.
_SECRET = re.compile("token$|key|secret|password|credential|^store$|url$", re.IGNORECASE)  # Among a config's keys.
_FAILURES = (servers.FailedStart, RuntimeError, httpx.HTTPError, subprocess.CalledProcessError)


@dataclass(frozen=True)
class TimedResult:
    texts: list[str]
    seconds: float
    warned: int | None = None


@dataclass
class Report:
    config: Config
    doctor: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    finished: bool = False

    @property
    def passed(self) -> bool:
        return self.finished and not self.failures and all(row["cer"] <= MAX_CER for row in self.rows)

    def markdown(self) -> str:
        method = f"One replica, on made-up pages. A character error rate (cer) above {MAX_CER:g} fails."
        verdict = "passed" if self.passed else "FAILED" if self.finished else "UNFINISHED"
        parts = [f"# Sunray on this machine: {verdict}", method, markdown_table(self.rows)]
        logs = {
            "sunray doctor": self.doctor,
            "Machine": yaml.safe_dump(machine()),
            "Config": yaml.safe_dump(_without_secrets(self.config)),
        }
        for title, text in (logs | self.failures).items():
            parts += [f"## {title}", "\n".join(f"    {line}" for line in text.splitlines()[-_LOG_LINES:])]
        return "\n\n".join(parts) + "\n"


def _without_secrets(config: Any) -> Any:
    if isinstance(config, list):
        return [_without_secrets(item) for item in config]
    if isinstance(config, dict):
        return {name: "(hidden)" if _SECRET.search(name) else _without_secrets(item) for name, item in config.items()}
    return config


def measure(config_path: Path, pages: int, out: Path) -> Report:
    """The report is saved after each step, so a run that hangs still leaves one."""
    doctor = subprocess.run(
        [Path(sys.executable).with_name("sunray"), "doctor", config_path], capture_output=True, text=True
    )
    report = Report(servers.read_config(config_path), doctor.stdout + doctor.stderr)
    print(report.doctor, flush=True)
    digital, printed = documents.born_digital(pages), documents.born_digital(pages, seed=1)
    files = {"born digital": digital, "scanned": documents.scanned(printed)}
    truths = [documents.texts(digital), documents.texts(printed)]
    warm_up = documents.born_digital(min(pages, 16), seed=2)
    out.parent.mkdir(parents=True, exist_ok=True)
    for name, read_files in _contenders(report.config):
        out.write_text(report.markdown())
        print(f"Measuring {name} ...", flush=True)
        try:
            _, *results = read_files([warm_up, *files.values()])
        except _FAILURES as failure:
            report.failures[f"{name} failed"] = f"{failure}\n{getattr(failure, 'stderr', '')}"
            continue
        for kind, truth, result in zip(files, truths, results, strict=True):
            figures = {"pages_s": pages / result.seconds, "cer": _cer(truth, result.texts), "warned": result.warned}
            report.rows.append({"reader": name, "pages": f"{pages} {kind}"} | figures)
    report.finished = True
    out.write_text(report.markdown())
    return report


def _contenders(config: Config) -> Iterator[tuple[str, Callable[[list[bytes]], list[TimedResult]]]]:
    config = servers.with_args(config, engine="vllm", replicas=1, drafts="off", text_layer="never")
    model = model_of(_settings(config))
    variants = {"no speculation": servers.with_args(config, {"speculative_config": None})}
    if prediction := model.vllm_arguments.get("speculative_config"):
        variants = {"multi-token prediction": servers.with_args(config, {"speculative_config": prediction})} | variants
    for name, variant in variants.items():
        yield f"Sunray, {name}", partial(_with_sunray, variant)
        if model is SURYA:
            yield f"vllm serve and surya-ocr, {name}", partial(_with_surya_s_client, variant)
    if model.write_draft:
        drafting = servers.with_args(config, drafts="text_layer")
        drafting["applications"][0]["args"].get("vllm", {}).pop("speculative_config", None)
        yield "Sunray, drafts from the text layer", partial(_with_sunray, drafting)


def _settings(config: Config) -> Settings:
    return Settings(**config["applications"][0]["args"])


def _with_sunray(config: Config, files: list[bytes]) -> list[TimedResult]:
    results = []
    with servers.sunray(config) as server:
        for pdf in files:
            started = time.perf_counter()
            pages = read(server, pdf)
            texts = [" ".join(block["text"] for block in page["blocks"]) for page in pages]
            results.append(TimedResult(texts, time.perf_counter() - started, sum(bool(p["warnings"]) for p in pages)))
    return results


def _with_surya_s_client(config: Config, files: list[bytes]) -> list[TimedResult]:
    """The server has a replica's own arguments, and the client keeps it as full as it can be."""
    settings = _settings(config)
    card = next((installed.card for installed in installed_cards()), None) if settings.gpus else None
    arguments = vllm_arguments(settings, card) | {"served_model_name": SURYA.id}
    environment = HEAP_ENVIRONMENT | VLLM_ENVIRONMENT | os.environ
    environment |= config["applications"][0].get("runtime_env", {}).get("env_vars", {})
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.pdf") for number in range(len(files))]
        for path, pdf in zip(paths, files, strict=True):
            path.write_bytes(pdf)
        with servers.vllm_serve(servers.vllm_flags(arguments), environment) as server:
            client = {"URL": f"{server.url}/v1", "BACKEND": "vllm", "PARALLEL": str(arguments["max_num_seqs"])}
            environment = os.environ | {f"SURYA_INFERENCE_{name}": value for name, value in client.items()}
            command = [_SURYA_PYTHON, Path(__file__).with_name("surya_client.py"), *paths]
            printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    return [
        TimedResult([" ".join(to_text(sanitized(html)) for html in page) for page in file["pages"]], file["seconds"])
        for file in json.loads(printed.splitlines()[-1])
    ]


def _cer(truths: list[str], texts: list[str]) -> float:
    pairs = [(" ".join(truth.split()), " ".join(text.split())) for truth, text in zip(truths, texts, strict=True)]
    return sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(truth) for truth, _ in pairs)
