"""What Sunray costs over vLLM itself, on the twin of Surya. This measures serving, not Surya."""

import asyncio
import base64
import io
import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx
from PIL import Image

from bench import documents, servers
from bench.compare.contenders import Comparison, Peer, config, read
from bench.compare.interleave import Contender, interleave
from bench.engines import answer_length
from deployments.inference.arguments import vllm_arguments
from deployments.inference.models.surya import PAGE, SURYA
from deployments.settings import Settings
from serve_app.placement import HEAP_ENVIRONMENT

_PAGES, _AT_ONCE, _DPI = 18, 12, 96
# At 96 dpi these are multiples of 28 pixels, so every contender shows the model the same images.
_SIZES = [(609, height) for height in range(714, 820, 21)]


async def render(llm: Any, image: Image.Image) -> Any:
    """Surya's page prompt, as an input to `AsyncLLM`."""
    from vllm.renderers import ChatParams

    part = {"type": "image_pil", "image_pil": image, "uuid": uuid.uuid4().hex}
    chat = ChatParams(
        chat_template_content_format="openai",
        chat_template_kwargs={"add_generation_prompt": True, "tokenize": False},
    )
    _, [prompt] = await llm.renderer.render_chat_async([_messages(part)], chat)
    return prompt


class Bare:
    """`AsyncLLM` with nothing around it."""

    def __init__(self, flags: Path) -> None:
        from vllm import AsyncEngineArgs
        from vllm.v1.engine.async_llm import AsyncLLM

        arguments = json.loads(flags.read_text())

        async def start() -> Any:
            return AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments, disable_log_stats=True))

        self._runner = asyncio.Runner()
        self._llm = self._runner.run(start())

    async def _generate(self, image: Image.Image) -> None:
        from vllm import SamplingParams
        from vllm.sampling_params import RequestOutputKind

        sampling = SamplingParams(**_sampling(image), output_kind=RequestOutputKind.FINAL_ONLY)
        async for result in self._llm.generate(await render(self._llm, image), sampling, uuid.uuid4().hex):
            assert len(result.outputs[0].token_ids) == sampling.max_tokens

    def together(self, images: list[Image.Image]) -> None:
        async def all_at_once() -> None:
            await asyncio.gather(*map(self._generate, images))

        self._runner.run(all_at_once())


# These two live in the peer's process.
_bare = cache(Bare)
_ready: list[Image.Image] = []


def _make_ready(pdf: bytes) -> None:
    _ready[:] = documents.images(pdf, _DPI)
    assert all(SURYA.sizing.fit(image.size) == image.size for image in _ready)


def _engine(flags: Path) -> None:
    _bare(flags).together(_ready)


def _sequential(flags: Path, pdf: bytes) -> None:
    for image in list(documents.images(pdf, _DPI)):
        _bare(flags).together([image])


def _messages(image: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"role": "user", "content": [image, {"type": "text", "text": PAGE}]}]


def _sampling(image: Image.Image) -> dict[str, Any]:
    return {"temperature": 0, "max_tokens": answer_length(image.height), "ignore_eos": True}


def _client(url: str, model: str, pdf: bytes) -> None:
    """As surya-ocr's: threads that each send a PNG, and ask for the logprobs that give a confidence."""

    def send(image: Image.Image) -> None:
        image.save(png := io.BytesIO(), "PNG", compress_level=1)
        data = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        body = {
            "model": model,
            "messages": _messages({"type": "image_url", "image_url": {"url": data}}),
            "logprobs": True,
        }
        reply = http.post("/v1/chat/completions", json=body | _sampling(image)).raise_for_status().json()
        assert reply["usage"]["completion_tokens"] == answer_length(image.height)

    with httpx.Client(base_url=url, timeout=1800, trust_env=False) as http, ThreadPoolExecutor(64) as pool:
        list(pool.map(send, documents.images(pdf, _DPI)))


def compare(rounds: int) -> Iterator[Comparison]:
    from bench.twin import twin_config

    pdf = documents.born_digital(_PAGES, sizes=_SIZES)
    few = documents.born_digital(len(_SIZES), sizes=_SIZES)  # One at a time, a page of each length tells enough.
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        [twin] = twin_config(folder)["applications"]
        stack.enter_context(patch.dict(os.environ, twin["runtime_env"]["env_vars"]))
        twin["args"]["vllm"] |= {"max_num_seqs": _AT_ONCE}
        arguments = vllm_arguments(Settings(**twin["args"]))
        (flags := folder / "serve.yaml").write_text(json.dumps({k: v for k, v in arguments.items() if v is not None}))

        ours = stack.enter_context(servers.sunray(config("bench.engines:set_lengths", **twin["args"], dpi=_DPI)))
        command = [*servers.vllm_flags(arguments), "--disable-log-stats"]
        theirs = stack.enter_context(servers.vllm_serve(command, HEAP_ENVIRONMENT))
        bare, client = stack.enter_context(Peer()), stack.enter_context(Peer())
        served = partial(client.run, _client, theirs.url, arguments["model"])

        warm_up = documents.born_digital(4, seed=1, sizes=_SIZES)
        read(ours, warm_up)
        served(warm_up)
        bare.run(_make_ready, warm_up)
        bare.run(_engine, flags)
        bare.run(_make_ready, pdf)
        sunray = Contender(partial(read, ours, pdf), _PAGES, [ours.process])
        engine = Contender(partial(bare.run, _engine, flags), _PAGES, [bare.process])
        vllm_serve = Contender(partial(served, pdf), _PAGES, [theirs.process, client.process])
        sequential = Contender(partial(bare.run, _sequential, flags, few), len(_SIZES), [bare.process])
        # In pairs: with a third contender to wait for, Ray's timers would fall due half as often again.
        for name, peer in (("engine", engine), ("vllm_serve", vllm_serve)):
            yield from _compare_pair(name, sunray, peer, rounds)
        speeds = interleave({"sunray": sunray, "sequential": sequential}, rounds)
        yield Comparison("vs_sequential", speeds["sunray"], speeds["sequential"], "pages/s", "the twin")


def _compare_pair(name: str, ours: Contender, theirs: Contender, rounds: int) -> Iterator[Comparison]:
    before = [_seconds_around_engine(contender) for contender in (ours, theirs)]
    speeds = interleave({"sunray": ours, name: theirs}, rounds)
    yield Comparison(f"vs_{name}", speeds["sunray"], speeds[name], "pages/s", "the twin")
    our_cpu, their_cpu = (
        [1000 * (_seconds_around_engine(contender) - start) / (rounds * contender.pages)]
        for contender, start in zip((ours, theirs), before, strict=True)
    )
    yield Comparison(f"cpu_vs_{name}", our_cpu, their_cpu, "ms/page", "all processes but vLLM's core")


def _seconds_around_engine(contender: Contender) -> float:
    processes = (process for root in contender.processes for process in (root, *root.children(recursive=True)))
    return sum(sum(process.cpu_times()[:2]) for process in processes if "EngineCor" not in process.name())
