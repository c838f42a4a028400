"""An answer's pieces in OpenAI's shapes, whole or as server-sent events."""

import json
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from deployments.errors import Refusal
from deployments.inference.engines import Piece
from serve_app.api.compat.openai.request import ChatRequest
from serve_app.api.errors import openai_error


async def whole(request: ChatRequest, pieces: AsyncGenerator[Piece]) -> dict[str, Any]:
    async with aclosing(pieces):
        answer = Piece.joined([piece async for piece in pieces])
    choice = _choice(request, answer) | {"message": {"role": "assistant", "content": answer.text}}
    return _head(request, "chat.completion") | {"choices": [choice], "usage": _usage(answer, len(answer.tokens))}


async def events(request: ChatRequest, first: Piece, rest: AsyncGenerator[Piece]) -> AsyncIterator[str]:
    head = _head(request, "chat.completion.chunk")
    piece, tokens, delta = first, len(first.tokens), {"role": "assistant"}
    try:
        async with aclosing(rest):
            while True:
                yield _event(head | {"choices": [_choice(request, piece) | {"delta": delta | {"content": piece.text}}]})
                if not (following := await anext(rest, None)):
                    break
                piece, tokens, delta = following, tokens + len(following.tokens), {}
        if request.stream_options.include_usage:
            yield _event(head | {"choices": [], "usage": _usage(piece, tokens)})
    except Refusal as refusal:
        yield _event(openai_error(refusal.status, refusal.code, refusal.message))
    yield "data: [DONE]\n\n"


def _event(body: dict[str, Any]) -> str:
    return f"data: {json.dumps(body)}\n\n"


def _head(request: ChatRequest, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": int(time.time()), "model": request.model}


def _choice(request: ChatRequest, piece: Piece) -> dict[str, Any]:
    choice: dict[str, Any] = {"index": 0, "logprobs": None, "finish_reason": piece.finish}
    if request.logprobs:
        content = [
            _logprob(token.text, token.logprob) | {"top_logprobs": [_logprob(*other) for other in token.alternatives]}
            for token in piece.tokens
        ]
        choice["logprobs"] = {"content": content}
    return choice


def _logprob(token: str, logprob: float) -> dict[str, Any]:
    return {"token": token, "logprob": max(logprob, -9999.0), "bytes": list(token.encode())}  # JSON has no infinity.


def _usage(last: Piece, tokens: int) -> dict[str, int]:
    return {
        "prompt_tokens": last.prompt_tokens,
        "completion_tokens": tokens,
        "total_tokens": last.prompt_tokens + tokens,
    }
