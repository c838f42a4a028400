"""Sending files to a running service, at a Poisson rate or so many at once."""

import asyncio
import base64
import json
import os
import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import httpx
import numpy as np
from httpx_sse import EventSource

from deployments.inference.models.surya import PAGE

Schema = Literal["sunray", "legacy", "openai", "deepseek"]


@dataclass
class Outcome:
    pages: int = 0
    tokens: int | None = None  # Only OpenAI's API reports them.
    first_s: float | None = None
    seconds: float = 0
    error: str | None = None


@dataclass(frozen=True)
class Load:
    url: str
    files: Sequence[tuple[bytes, int]]  # Each with its page count.
    requests: int
    schema: Schema = "sunray"
    model: str = "sunray"
    timeout_s: float = 600

    async def run(self, concurrency: int | None = None, rate: float | None = None) -> dict[str, Any]:
        key = os.environ.get("SUNRAY_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        at_once, draw = asyncio.Semaphore(concurrency or self.requests), random.Random(0)
        arrivals = np.cumsum([draw.expovariate(rate) if rate and index else 0 for index in range(self.requests)])
        limits = httpx.Limits(max_connections=None)
        async with httpx.AsyncClient(
            base_url=self.url, headers=headers, timeout=None, limits=limits, trust_env=False
        ) as client:

            async def send(index: int) -> Outcome:
                await asyncio.sleep(arrivals[index])
                async with at_once:
                    return await self._send(client, *self.files[index % len(self.files)])

            started = time.perf_counter()
            outcomes = await asyncio.gather(*map(send, range(self.requests)))
        return _summary(outcomes, time.perf_counter() - started)

    async def _send(self, client: httpx.AsyncClient, data: bytes, pages: int) -> Outcome:
        outcome, started = Outcome(pages), time.perf_counter()
        try:
            async with asyncio.timeout(self.timeout_s), client.stream("POST", **self._request(data)) as response:
                body = b""
                async for chunk in response.raise_for_status().aiter_bytes():
                    outcome.first_s = outcome.first_s or time.perf_counter() - started
                    body += chunk
            self._check(body, outcome)
        except httpx.HTTPStatusError as error:
            outcome.error = f"HTTP {error.response.status_code}"
        except (httpx.TransportError, TimeoutError, ValueError, KeyError) as error:
            outcome.error = type(error).__name__
        outcome.seconds = time.perf_counter() - started
        return outcome

    def _request(self, data: bytes) -> dict[str, Any]:
        if self.schema == "sunray":
            return {"url": "/v1/read?format=ndjson", "content": data}
        if self.schema != "openai":
            path = "/v1/api/ai/suya_ocr_vllm/" if self.schema == "legacy" else "/ocr/pdf"
            return {"url": path, "files": {"file": ("file.pdf", data)}}
        kind = "application/pdf" if data.startswith(b"%PDF") else "image/png"
        image = {"type": "image_url", "image_url": {"url": f"data:{kind};base64,{base64.b64encode(data).decode()}"}}
        messages = [{"role": "user", "content": [image, {"type": "text", "text": PAGE}]}]
        streamed = {"stream": True, "stream_options": {"include_usage": True}}
        return {"url": "/v1/chat/completions", "json": {"model": self.model, "messages": messages} | streamed}

    def _check(self, body: bytes, outcome: Outcome) -> None:
        """Every API can say 200 and still fail a page."""
        items = _events(body) if self.schema == "openai" else [json.loads(line) for line in body.splitlines()]
        if self.schema in ("legacy", "deepseek"):
            found = items[0]["data" if self.schema == "legacy" else "results"]
            items = found if isinstance(found, list) else [found]
        if self.schema == "openai":
            outcome.tokens = sum(item["usage"]["completion_tokens"] for item in items if item.get("usage")) or None
            if b"could not be read: " in body:
                outcome.error = "failed page"
        elif len(items) != outcome.pages:
            outcome.error = "missing pages"
        if any(item.get("error") for item in items):
            outcome.error = "failed page"


def _events(body: bytes) -> list[Any]:
    source = EventSource(httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=body))
    return [event.json() for event in source.iter_sse() if event.data != "[DONE]"]


def _summary(outcomes: Sequence[Outcome], seconds: float) -> dict[str, Any]:
    good = [outcome for outcome in outcomes if not outcome.error]
    tokens = sum(outcome.tokens or 0 for outcome in good)
    return {
        "pages_s": sum(outcome.pages for outcome in good) / seconds,
        "tokens_s": tokens / seconds if tokens else None,
        "first_token_p50_s": _percentile([outcome.first_s for outcome in good if outcome.first_s], 50),
        **{f"p{share}_s": _percentile([outcome.seconds for outcome in good], share) for share in (50, 95, 99)},
        "errors": dict(Counter(outcome.error for outcome in outcomes if outcome.error)),
    }


def _percentile(values: list[float], share: int) -> float | None:
    return float(np.percentile(values, share)) if values else None
