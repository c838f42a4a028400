"""Drafted decoding against plain decoding, on Granite-Docling's real weights and the service's own engine."""

import asyncio
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bench import documents
from bench.report import Row
from bench.targets import verdict
from deployments.core.chat import Delta, Prompt
from deployments.core.raster import Extras, Raster
from deployments.embedded.page import PageReader
from deployments.inference.engines.vllm import VllmEngine
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.inference.models.granite_draft import write_draft
from deployments.options import Drafts
from deployments.rasterizer.files import open_file
from deployments.settings import Settings

_CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Run:
    """Some pages, read at once."""

    seconds: float  # All of it, with the making of drafts.
    drafting: float
    decoding: float  # From the first token on.
    answers: list[list[str]]
    drafted: int
    accepted: int


class Contender:
    def __init__(self, reader: PageReader | None) -> None:
        self._reader = reader
        vllm = {"dtype": "float32", "enforce_eager": True, "max_num_seqs": 4, "enable_prefix_caching": False}
        drafts: Drafts = "ocr" if reader else "off"
        self.engine = VllmEngine(Settings(model=GRANITE_DOCLING.id, gpus_per_replica=0, vllm=vllm, drafts=drafts))

    async def read(self, pages: Sequence[Raster], drafts: Drafts, drafted_from: Sequence[Raster]) -> Run:
        started, reader, model = time.perf_counter(), self._reader, GRANITE_DOCLING
        texts = [write_draft(reader.draft_source(page, drafts)) if reader else "" for page in drafted_from]
        drafting = time.perf_counter() - started
        prompts = [
            Prompt.about(page.pixels, model.page_prompt, model.page_sampling, draft=text)
            for page, text in zip(pages, texts, strict=True)
        ]
        times: list[float] = []

        async def answer(prompt: Prompt, prepared: object) -> list[Delta]:
            deltas = []
            async for delta in self.engine.generate(prompt, prepared):  # vLLM sends the first token by itself.
                deltas.append(delta)
                times.append(time.perf_counter())
            return deltas

        answers = await asyncio.gather(*map(answer, prompts, await self.engine.prepare(prompts)))
        return Run(
            times[-1] - started,
            drafting,
            times[-1] - times[0],
            [[token.text for token in Delta.joined(deltas).tokens] for deltas in answers],
            sum(deltas[-1].drafted for deltas in answers),
            sum(deltas[-1].accepted for deltas in answers),
        )


def _page(data: bytes, number: int = 1) -> Raster:
    return open_file(memoryview(data)).render(number, GRANITE_DOCLING.sizing, Extras(native_lines=True))


async def measure(files: dict[str, bytes], only_alone: bool) -> tuple[list[Row], list[Row]]:
    """A row for each reading, and the ratios."""
    # Unbound, vLLM's threads often land on one core after a draft's extra message, and that step takes twice as long.
    os.environ.setdefault("VLLM_CPU_OMP_THREADS_BIND", ",".join(map(str, _CORES)))
    os.environ.setdefault("VLLM_CPU_KVCACHE_SPACE", "2")
    os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
    prose, scans = documents.born_digital(2), documents.scanned(documents.born_digital(2, seed=1))
    pages = {name: _page(data) for name, data in files.items()} or {
        "prose": _page(prose),
        "two columns": _page(prose, 2),
        "table": _page(documents.invoice()),
        "maths": _page(documents.maths()),
    }
    off, on = Contender(None), Contender(PageReader(len(_CORES)))
    runs: list[tuple[str, Run, Run]] = []

    async def both(name: str, shown: list[Raster], drafts: Drafts = "text_layer") -> tuple[Run, Run]:
        """The contenders take turns at going first."""
        order = (on, off) if len(runs) % 2 else (off, on)
        results = {contender: await contender.read(shown, drafts, shown) for contender in order}
        runs.append((name, results[off], results[on]))
        print(_row(*runs[-1]), flush=True)
        return results[off], results[on]

    try:
        for contender in (off, on):
            await contender.read(warm := [_page(documents.strip())], "text_layer", warm)
        alone = [await both(name, [page]) for name, page in pages.items()]
        ratios = {"draft_decode": _ratio(alone, "decoding"), "draft_page": _ratio(alone, "seconds")}
        if not only_alone:
            ratios["draft_4_at_once"] = _ratio([await both("four at once", [*pages.values()][:4])], "seconds")
            scanned = [await both(f"scan {number}", [_page(scans, number)], "ocr") for number in (1, 2)]
            ratios["draft_ocr_page"] = _ratio(scanned, "seconds")
            first, other = next(iter(pages.values())), _page(documents.invoice(seed=1))
            runs.append(("useless draft", alone[0][0], await on.read([first], "text_layer", [other])))
            ratios["draft_useless_decode"] = _ratio([runs[-1][1:]], "decoding")
    finally:
        off.engine.shutdown()
        on.engine.shutdown()
    rows = [_row(*run) for run in runs]
    ratios["draft_pages_changed"] = sum(row["changed"] for row in rows)
    return rows, [{"name": name, "ratio": ratio} | verdict(name, ratio) for name, ratio in ratios.items()]


def _ratio(pairs: Sequence[tuple[Run, Run]], time: str) -> float:
    return sum(getattr(off, time) for off, _ in pairs) / sum(getattr(on, time) for _, on in pairs)


def _row(name: str, off: Run, on: Run) -> Row:
    return {
        "pages": name,
        "tokens": sum(map(len, off.answers)),
        "decode_off_s": off.decoding,
        "decode_on_s": on.decoding,
        "all_off_s": off.seconds,
        "all_on_s": on.seconds,
        "drafting_s": on.drafting,
        "accepted": on.accepted / max(1, on.drafted),
        "changed": sum(plain != drafted for plain, drafted in zip(off.answers, on.answers, strict=True)),
    }
