"""An answer's deltas in OpenAI's shapes, whole or as server-sent events."""

import json
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from deployments.core.chat import Delta
from deployments.errors import Refusal
from serve_app.api.compat.openai.request import ChatRequest
from serve_app.api.errors import openai_error

_MIN_LOGPROB = -9999.0  # OpenAI's stand-in for minus infinity, which JSON lacks.


async def whole(request: ChatRequest, deltas: AsyncGenerator[Delta]) -> dict[str, Any]:
    async with aclosing(deltas):
        answer = Delta.joined([delta async for delta in deltas])
    choice = _choice(request, answer) | {"message": {"role": "assistant", "content": answer.text, "refusal": None}}
    return _head(request, "chat.completion") | {"choices": [choice], "usage": _usage(answer, len(answer.tokens))}


async def events(request: ChatRequest, first: Delta, rest: AsyncGenerator[Delta]) -> AsyncIterator[str]:
    head = _head(request, "chat.completion.chunk")
    if request.stream_options.include_usage:
        head["usage"] = None  # Until the last chunk.
    last, tokens = first, len(first.tokens)

    def chunk(delta: Delta, **fields: str) -> str:
        choice = _choice(request, delta) | {"delta": fields | {"content": delta.text}}
        return _event(head | {"choices": [choice]})

    try:
        async with aclosing(rest):
            yield chunk(first, role="assistant")
            async for last in rest:
                tokens += len(last.tokens)
                yield chunk(last)
        if request.stream_options.include_usage:
            yield _event(head | {"choices": [], "usage": _usage(last, tokens)})
    except Refusal as refusal:
        _, error = openai_error(refusal.status, refusal.code, refusal.message)
        yield _event(error)
    yield "data: [DONE]\n\n"


def _event(body: dict[str, Any]) -> str:
    return f"data: {json.dumps(body)}\n\n"


def _head(request: ChatRequest, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": int(time.time()), "model": request.model}


def _choice(request: ChatRequest, delta: Delta) -> dict[str, Any]:
    choice: dict[str, Any] = {"index": 0, "logprobs": None, "finish_reason": delta.finish}
    if request.logprobs:
        content = [
            _logprob(token.text, token.logprob) | {"top_logprobs": [_logprob(*other) for other in token.alternatives]}
            for token in delta.tokens
        ]
        choice["logprobs"] = {"content": content, "refusal": None}
    return choice


def _logprob(token: str, logprob: float) -> dict[str, Any]:
    return {"token": token, "logprob": max(logprob, _MIN_LOGPROB), "bytes": list(token.encode())}


def _usage(last: Delta, tokens: int) -> dict[str, int]:
    return {
        "prompt_tokens": last.prompt_tokens,
        "completion_tokens": tokens,
        "total_tokens": last.prompt_tokens + tokens,
    }
