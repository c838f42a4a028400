"""How much of its one event loop a replica spends on a page, which caps it however fast its GPU is.

The twin recites a full page's answer, so that both contenders have the same tokens to handle.
"""

import asyncio
import json
import math
import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
from PIL import Image

from bench import documents, servers
from bench.compare.contenders import Comparison, Peer, config, read
from bench.compare.serving import render
from bench.engines import FULL_PAGE, loop_file
from deployments.core.chat import Token
from deployments.inference.arguments import vllm_arguments
from deployments.inference.engines.engine import Answer
from deployments.inference.models.surya import SURYA
from deployments.settings import Settings
from serve_app.placement import HEAP_ENVIRONMENT

_TOKENS = 2200
_AT_ONCE = 32  # A 24 GB card's.
_DPI = 96  # Images are handled off the loop, and at Surya's 192 the twin takes twice as long.
_SAME_CONFIDENCE = 0.005  # In bfloat16, a logit depends a little on the batch that it is in.
_ANSWER = FULL_PAGE[: _TOKENS - len("</p></div>")] + "</p></div>"


class Plain:
    """`AsyncLLM` as its docs show it, asked for logprobs. It keeps no statistics, and parses nothing."""

    def __init__(self, arguments: str) -> None:
        from vllm import AsyncEngineArgs
        from vllm.v1.engine.async_llm import AsyncLLM

        async def start() -> Any:
            return AsyncLLM.from_engine_args(AsyncEngineArgs(**json.loads(arguments), disable_log_stats=True))

        self._runner = asyncio.Runner()
        self._llm = self._runner.run(start())

    async def _generate(self, image: Image.Image) -> Any:
        from vllm import SamplingParams

        sampling = SamplingParams(temperature=0, max_tokens=SURYA.page_sampling.max_tokens, logprobs=0)
        async for result in self._llm.generate(await render(self._llm, image), sampling, uuid.uuid4().hex):
            [output] = result.outputs
        return output

    def generate(self, images: list[Image.Image]) -> list[Any]:
        async def all_at_once() -> list[Any]:
            return await asyncio.gather(*map(self._generate, images))

        return self._runner.run(all_at_once())


# These live in the peer's process.
_plain = cache(Plain)
_images: list[Image.Image] = []
_outputs: list[Any] = []


def _draw(pdf: bytes) -> None:
    _images[:] = [image.resize(SURYA.sizing.fit(image.size)) for image in documents.images(pdf, _DPI)]


def _generate(arguments: str) -> None:
    _outputs[:] = _plain(arguments).generate(_images)


def _blocks() -> list[list[tuple[str, float | None]]]:
    """Each page's texts and confidences, from vLLM's own text and tokens."""
    pages = []
    for output in _outputs:
        entries = (place[chosen] for chosen, place in zip(output.token_ids, output.logprobs, strict=True))
        answer = Answer.of(output.text, [Token(e.decoded_token, e.logprob) for e in entries], False, False)
        pages.append([(block.text, block.confidence) for block in SURYA.parse_page(answer, (0, 0, 1, 1)).blocks])
    return pages


def _agree(ours: list[dict[str, Any]], theirs: list[list[tuple[str, Any]]]) -> bool:
    return all(
        len(page["blocks"]) == len(expected)
        and all(
            block["text"] == text and math.isclose(block["confidence"], confidence, abs_tol=_SAME_CONFIDENCE)
            for block, (text, confidence) in zip(page["blocks"], expected, strict=True)
        )
        for page, expected in zip(ours, theirs, strict=True)
    )


def _cpu_ms_a_page(process: psutil.Process, loop_thread: int, work: Callable[[], object]) -> tuple[float, float]:
    """On the event loop, and in the whole process."""

    def seconds() -> tuple[float, float]:
        [loop] = (thread for thread in process.threads() if thread.id == loop_thread)
        return loop.user_time + loop.system_time, sum(process.cpu_times()[:2])

    before = seconds()
    work()
    on_loop, in_process = (1000 * (end - start) / _AT_ONCE for start, end in zip(before, seconds(), strict=True))
    return on_loop, in_process


def compare(rounds: int) -> Iterator[Comparison]:
    from bench.twin import twin_config

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        [twin] = twin_config(folder, _ANSWER)["applications"]
        stack.enter_context(patch.dict(os.environ, HEAP_ENVIRONMENT | twin["runtime_env"]["env_vars"]))
        twin["args"]["vllm"] |= {"max_num_seqs": _AT_ONCE}
        settings = Settings(**twin["args"])
        server = stack.enter_context(servers.sunray(config("bench.engines:naming_its_loop", **twin["args"])))
        pid, our_loop = map(int, loop_file(settings).read_text().split())
        peer = stack.enter_context(Peer())
        their_loop = peer.run(threading.get_native_id)
        generate = partial(peer.run, _generate, json.dumps(vllm_arguments(settings)))

        ours, theirs, same = [], [], True
        pages: list[dict[str, Any]] = []
        peer.run(_draw, warm_up := documents.born_digital(1, seed=rounds))
        generate()
        read(server, warm_up, dpi=_DPI)
        for number in range(rounds):
            peer.run(_draw, pdf := documents.born_digital(_AT_ONCE, seed=number))
            theirs.append(_cpu_ms_a_page(peer.process, their_loop, generate))
            ours.append(_cpu_ms_a_page(psutil.Process(pid), our_loop, partial(_read_into, pages, server, pdf)))
            same &= _agree(pages, peer.run(_blocks))
            print(f"round {number + 1}: plain {theirs[-1][0]:.0f}, sunray {ours[-1][0]:.0f} ms/page", flush=True)
    our_loops, our_processes = map(list, zip(*ours, strict=True))
    their_loops, their_processes = map(list, zip(*theirs, strict=True))
    note = "the twin; same text and confidences" if same else "the twin; THE READINGS DIFFER"
    yield Comparison("replica_ceiling", our_loops, their_loops, "ms/page", note, inverse=True, void=not same)
    yield Comparison("replica_process", our_processes, their_processes, "ms/page", "all threads", inverse=True)


def _read_into(pages: list[dict[str, Any]], server: servers.Server, pdf: bytes) -> None:
    pages[:] = read(server, pdf, dpi=_DPI)
