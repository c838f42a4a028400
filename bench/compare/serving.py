"""What Sunray costs over vLLM itself, on the twin of Surya. This measures serving, not Surya."""

import asyncio
import base64
import io
import json
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import httpx
from PIL import Image

from bench import documents, servers
from bench.compare.sides import Comparison, config, race, read
from bench.engines import answer_length
from deployments.inference.models.surya import PAGE, SURYA
from deployments.settings import Settings

_PAGES, _AT_ONCE, _DPI = 18, 12, 96
# At 96 dpi these are multiples of 28 pixels, so every side shows the model the same images.
_SIZES = [(609, height) for height in range(714, 820, 21)]


class Bare:
    """`AsyncLLM` with nothing around it."""

    def __init__(self, arguments: dict[str, Any], runner: asyncio.Runner) -> None:
        from vllm import AsyncEngineArgs
        from vllm.v1.engine.async_llm import AsyncLLM

        async def start() -> Any:
            return AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments, disable_log_stats=True))

        self.llm, self._runner = runner.run(start()), runner

    async def _generate(self, image: Image.Image) -> None:
        from vllm import SamplingParams
        from vllm.renderers import ChatParams
        from vllm.sampling_params import RequestOutputKind

        part = {"type": "image_pil", "image_pil": image, "uuid": uuid.uuid4().hex}
        chat = ChatParams(
            chat_template_content_format="openai",
            chat_template_kwargs={"add_generation_prompt": True, "tokenize": False},
        )
        _, [prompt] = await self.llm.renderer.render_chat_async([_messages(part)], chat)
        sampling = SamplingParams(**_sampling(image), output_kind=RequestOutputKind.FINAL_ONLY)
        async for result in self.llm.generate(prompt, sampling, uuid.uuid4().hex):
            assert len(result.outputs[0].token_ids) == sampling.max_tokens

    def together(self, images: Iterable[Image.Image]) -> None:
        async def all_at_once() -> None:
            await asyncio.gather(*map(self._generate, images))

        self._runner.run(all_at_once())

    def one_by_one(self, images: Iterable[Image.Image]) -> None:
        for image in list(images):
            self._runner.run(self._generate(image))


def _messages(image: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"role": "user", "content": [image, {"type": "text", "text": PAGE}]}]


def _sampling(image: Image.Image) -> dict[str, Any]:
    return {"temperature": 0, "max_tokens": answer_length(image.height), "ignore_eos": True}


def _client(server: servers.Server, model: str, images: Iterable[Image.Image]) -> None:
    """As surya-ocr's: threads that each send a PNG, and ask for the logprobs that give a confidence."""

    def send(image: Image.Image) -> None:
        image.save(png := io.BytesIO(), "PNG", compress_level=1)
        url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        body = {
            "model": model,
            "messages": _messages({"type": "image_url", "image_url": {"url": url}}),
            "logprobs": True,
        }
        reply = http.post("/v1/chat/completions", json=body | _sampling(image)).raise_for_status().json()
        assert reply["usage"]["completion_tokens"] == answer_length(image.height)

    with httpx.Client(base_url=server.url, timeout=1800, trust_env=False) as http, ThreadPoolExecutor(64) as pool:
        list(pool.map(send, images))


def compare(rounds: int) -> Iterator[Comparison]:
    from bench.twin import twin_config

    pdf = documents.born_digital(_PAGES, sizes=_SIZES)
    ready = list(documents.images(pdf, _DPI))
    assert all(SURYA.sizing.fit(image.size) == image.size for image in ready)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        [twin] = twin_config(folder)["applications"]
        os.environ.update(twin["runtime_env"]["env_vars"])
        twin["args"]["vllm"] |= {"max_num_seqs": _AT_ONCE}
        arguments = Settings(**twin["args"]).vllm_arguments

        ours = stack.enter_context(servers.sunray(config("bench.engines:set_lengths", **twin["args"], dpi=_DPI)))
        (flags := folder / "serve.yaml").write_text(json.dumps({k: v for k, v in arguments.items() if v is not None}))
        command = ["--config", str(flags), "--no-enable-prefix-caching", "--disable-log-stats"]
        theirs = stack.enter_context(servers.vllm_serve(command, {}))
        bare = Bare(arguments, stack.enter_context(asyncio.Runner()))
        stack.callback(bare.llm.shutdown)

        warm_up = documents.born_digital(4, seed=1, sizes=_SIZES)
        read(ours, warm_up)
        bare.together(documents.images(warm_up, _DPI))
        _client(theirs, arguments["model"], documents.images(warm_up, _DPI))
        sides = {
            "sunray": lambda: read(ours, pdf),
            "vs_engine": lambda: bare.together(ready),
            "vs_vllm_serve": lambda: _client(theirs, arguments["model"], documents.images(pdf, _DPI)),
            "vs_sequential": lambda: bare.one_by_one(islice(documents.images(pdf, _DPI), len(_SIZES))),
        }
        # These sides differ by less than a busy machine's noise, hence more rounds.
        # One at a time, a page of each length tells as much as all of them.
        speeds = race(sides, _PAGES, 2 * rounds + 1, vs_sequential=len(_SIZES))
    for name, target in {"vs_engine": 0.9, "vs_sequential": 1.8, "vs_vllm_serve": 1.0}.items():
        yield Comparison(name, speeds["sunray"], speeds[name], "pages/s", target, "the twin")
