"""Stand-in engines, and import paths that serve them. Nothing here reads a page."""

import asyncio
import dataclasses
import json
import os
import threading
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any

from ray import serve

from deployments.core.chat import Delta, Prompt, Token
from deployments.inference.arguments import vllm_arguments
from deployments.inference.models.surya import PAGE
from deployments.settings import Settings
from serve_app.app import with_engine

_PARAGRAPH = "<p>" + "The <b>harbour</b> opened in spring, when the first ships came up the river. " * 3 + "</p>"
_TABLE = "<table>" + "<tr><td>timber</td><td>12.50</td><td>980.00</td><td>4</td></tr>" * 8 + "</table>"
FULL_PAGE = "".join(
    f'<div data-bbox="120 {170 + 60 * row} 880 {225 + 60 * row}" data-label="{label}">{html}</div>'
    for row, (label, html) in enumerate([("Table", _TABLE), *[("Text", _PARAGRAPH)] * 7])
)


ANSWERS = "SUNRAY_BENCH_ANSWERS"  # Names a JSON file of answers, by the hash of their pages' pixels.

_PAGE_S = 0.5  # For the simulated GPU that gives true answers.


def _deltas(answer: str) -> list[Delta]:
    texts = (answer[start : start + 64] for start in range(0, len(answer), 64))
    return [Delta(text, [Token(character, -0.01) for character in text]) for text in texts]


class Instant:
    """Answers at once with a full page's HTML, a token a character, in deltas as vLLM would."""

    def __init__(self, settings: Settings) -> None:
        self._deltas = _deltas(FULL_PAGE)

    async def prepare(self, prompts: list[Prompt]) -> Sequence[Any]:
        return prompts

    async def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Delta]:
        for delta in self._answer(prompt):
            yield delta
        yield Delta("", finish="stop")

    def _answer(self, prompt: Prompt) -> list[Delta]:
        return self._deltas

    async def check_health(self) -> None:
        pass

    def shutdown(self) -> None:
        pass


class Timed(Instant):
    """Simulates a GPU that takes a second for a page, and has room for `max_num_seqs`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._room = asyncio.Semaphore(vllm_arguments(settings)["max_num_seqs"])

    async def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Delta]:
        async with self._room:
            await asyncio.sleep(1)
        async for delta in super().generate(prompt, prepared):
            yield delta


class Truthful(Instant):
    """Answers at once with what each page really says."""

    def __init__(self, settings: Settings) -> None:
        answers = json.loads(Path(os.environ[ANSWERS]).read_text())
        self._answers = {int(key): _deltas(answer) for key, answer in answers.items()}

    def _answer(self, prompt: Prompt) -> list[Delta]:
        """A page that was turned by mistake is not known, and fails. A crop or a probe gets nothing."""
        is_page = prompt.messages[0].parts[-1] == PAGE and prompt.priority
        return self._answers[hash(prompt.pixels)] if is_page else []


class TruthfulTimed(Truthful):
    """Simulates a GPU that reads two pages a second."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._card = asyncio.Lock()

    async def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Delta]:
        async with self._card:
            await asyncio.sleep(_PAGE_S)
        async for delta in super().generate(prompt, prepared):
            yield delta


def answer_length(height: int) -> int:
    """How many tokens the twin is made to write for an image. Every contender of a comparison can tell it alike."""
    return (80, 600, 240, 160, 440, 320)[round(height / 28) % 6]


def _set_lengths(settings: Settings) -> Any:
    from deployments.inference.engines.vllm import VllmEngine

    class SetLengths(VllmEngine):
        async def generate(self, prompt: Prompt, prepared: Any) -> AsyncGenerator[Delta]:
            assert prompt.pixels
            lengths = {"max_tokens": answer_length(prompt.pixels.size[1]), "ignore_eos": True}
            prompt = dataclasses.replace(prompt, sampling=prompt.sampling.model_copy(update=lengths))
            async with aclosing(super().generate(prompt, prepared)) as deltas:
                async for delta in deltas:
                    yield dataclasses.replace(delta, finish="stop") if delta.finish else delta

    return SetLengths(settings)


def loop_file(settings: Settings) -> Path:
    """Holds the ids of the replica's process and of its event loop's thread."""
    return Path(settings.vllm["model"], "loop.txt")


def _naming_its_loop(settings: Settings) -> Any:
    from deployments.inference.engines.vllm import VllmEngine

    loop_file(settings).write_text(f"{os.getpid()} {threading.get_native_id()}")
    return VllmEngine(settings)


def naming_its_loop(settings: Settings) -> serve.Application:
    return with_engine(settings, _naming_its_loop)


def instant(settings: Settings) -> serve.Application:
    return with_engine(settings, Instant)


def truthful(settings: Settings) -> serve.Application:
    return with_engine(settings, Truthful)


def truthful_timed(settings: Settings) -> serve.Application:
    return with_engine(settings, TruthfulTimed)


def timed(settings: Settings) -> serve.Application:
    return with_engine(settings, Timed)


def set_lengths(settings: Settings) -> serve.Application:
    return with_engine(settings, _set_lengths)
