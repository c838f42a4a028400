"""An OpenAI-style server that is already running, such as `vllm serve`."""

import asyncio
import base64
import io
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any

import httpx
from httpx_sse import EventSource
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from deployments.core.chat import Delta, Prompt, Token
from deployments.core.raster import Pixels
from deployments.errors import Refusal
from deployments.inference.engines.engine import Interrupted
from deployments.inference.models.catalog import model_of
from deployments.settings import Remote, Settings

_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}  # Worth another try.
_BAD_PAGE_STATUSES = {400, 413, 422}  # Any other failure may be the server's own.
_FIRST_WAIT_S, _MAX_WAIT_S = 0.5, 30  # Between tries. Each wait is twice the last.
_CONNECT_TIMEOUT_S = 5
_MAX_QUOTED = 500  # Characters of the server's error, which may be a whole page of HTML.


def _connection(remote: Remote) -> dict[str, Any]:
    key = os.environ.get("SUNRAY_REMOTE_API_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return {"base_url": remote.api_url, "headers": headers, "trust_env": False}


async def server_problem(settings: Settings, timeout_s: float) -> str | None:
    """Why the server cannot read pages now, if it cannot."""
    assert settings.remote
    url = settings.remote.api_url
    try:
        async with asyncio.timeout(timeout_s), httpx.AsyncClient(**_connection(settings.remote)) as client:
            # vLLM goes on listing its model once its engine has died. Other servers have no /health.
            health, models = await asyncio.gather(client.get("../health"), client.get("models"))
        names = [model["id"] for model in models.raise_for_status().json()["data"]]
    except (httpx.HTTPError, TimeoutError, ValueError, KeyError, TypeError) as error:
        return f"The server at {url} does not list its models ({error or type(error).__name__})."
    if health.is_server_error:
        return f"The server at {url} says that it is not healthy."
    if settings.served_name not in names:
        return f"The server at {url} serves {names}, not {settings.served_name!r}. Set `model`, or `remote.model`."
    return None


class RemoteEngine:
    def __init__(self, settings: Settings) -> None:
        assert settings.remote
        model, self._retries = model_of(settings), settings.remote.retries
        self._client = httpx.AsyncClient(
            **_connection(settings.remote),
            timeout=httpx.Timeout(settings.remote.timeout_s, connect=_CONNECT_TIMEOUT_S),
            limits=httpx.Limits(max_connections=None),
        )
        self._constants = {
            "model": settings.served_name,
            "stream": True,
            "stream_options": {"include_usage": True},
            "logprobs": True,
            "spaces_between_special_tokens": False,
            "chat_template_kwargs": model.template_arguments or None,
        } | model.remote_fields

    async def prepare(self, prompts: list[Prompt]) -> Sequence[bytes]:
        return await asyncio.gather(*(asyncio.to_thread(self._body, prompt) for prompt in prompts))

    def _body(self, prompt: Prompt) -> bytes:
        image = prompt.pixels and {"type": "image_url", "image_url": {"url": _data_url(prompt.pixels)}}
        body = self._constants | prompt.sampling.model_dump()
        body |= {"messages": prompt.conversation(image), "top_logprobs": prompt.alternatives or None}
        if prompt.json_schema:
            schema = {"name": "answer", "schema": json.loads(prompt.json_schema), "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return json.dumps({name: value for name, value in body.items() if value is not None}).encode()

    async def generate(self, prompt: Prompt, prepared: bytes) -> AsyncGenerator[Delta]:
        finish, prompt_tokens = None, 0
        async with aclosing(await self._send(prepared)) as response:
            async for chunk in _chunks(response):
                prompt_tokens = (chunk.get("usage") or {}).get("prompt_tokens", prompt_tokens)
                for choice in chunk.get("choices") or []:
                    finish = choice.get("finish_reason") or finish
                    tokens = (choice.get("logprobs") or {}).get("content") or []
                    yield Delta(choice["delta"].get("content") or "", [_token(token) for token in tokens])
        if finish not in ("stop", "length"):
            raise Interrupted(f"The model's server ended its answer early ({finish or 'with no reason'}).")
        yield Delta("", finish=finish, prompt_tokens=prompt_tokens)

    async def _send(self, body: bytes) -> httpx.Response:
        backoff = AsyncRetrying(
            retry=retry_if_exception(_is_transient),
            wait=wait_exponential(multiplier=_FIRST_WAIT_S, max=_MAX_WAIT_S),
            stop=stop_after_attempt(self._retries + 1),
            reraise=True,
        )
        try:
            return await backoff(self._send_once, body)
        except (httpx.TransportError, httpx.HTTPStatusError) as error:
            raise _refusal(error) from None

    async def _send_once(self, body: bytes) -> httpx.Response:
        headers = {"Content-Type": "application/json"}
        request = self._client.build_request("POST", "chat/completions", content=body, headers=headers)
        response = await self._client.send(request, stream=True)
        if not response.is_success:
            await response.aread()
        return response.raise_for_status()

    async def check_health(self) -> None:
        """A new replica would not fix the server, so the ingress asks `server_problem` instead."""

    def shutdown(self) -> None:
        pass


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in _TRANSIENT_STATUSES
    return isinstance(error, httpx.TransportError)


def _refusal(error: httpx.TransportError | httpx.HTTPStatusError) -> Refusal:
    if isinstance(error, httpx.TransportError):
        return Refusal("unavailable", f"The model's server did not answer ({type(error).__name__})")
    status, said = error.response.status_code, error.response.text[:_MAX_QUOTED]
    code = "invalid_request" if status in _BAD_PAGE_STATUSES else "unavailable"
    return Refusal(code, f"The model's server answered {status}: {said}")


async def _chunks(response: httpx.Response) -> AsyncIterator[dict[str, Any]]:
    response.headers["Content-Type"] = "text/event-stream"  # The parser insists on it, and a server may omit it.
    try:
        async for event in EventSource(response).aiter_sse():
            if event.data.strip() not in ("", "[DONE]"):
                yield _checked(event.json())
    except httpx.TransportError as error:
        raise Interrupted(f"The model's server broke off its answer ({type(error).__name__}).") from error


def _checked(chunk: dict[str, Any]) -> dict[str, Any]:
    if not (error := chunk.get("error")):
        return chunk
    if isinstance(error, dict) and error.get("code") == httpx.codes.BAD_REQUEST:
        raise Refusal("invalid_request", f"The model's server refused: {error.get('message')}")
    raise Interrupted(f"The model's server failed: {error}")


def _token(token: dict[str, Any]) -> Token:
    others = tuple((other["token"], other["logprob"]) for other in token.get("top_logprobs") or ())
    return Token(token["token"], token["logprob"], others)


def _data_url(pixels: Pixels) -> str:
    png = io.BytesIO()
    pixels.image().save(png, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(png.getbuffer()).decode()}"
