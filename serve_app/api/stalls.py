"""A client that stops sending or reading loses its place among the open requests. One that is merely slow does not."""

import asyncio

from starlette.types import Message, Receive, Send

from deployments.errors import Refusal

_SLICE = 2**18  # Bytes of an answer, which a client must take within the time.


class Stalled(Exception):
    """The client has stopped reading, so nothing more can be said to it."""


def timed_receive(receive: Receive, seconds: float) -> Receive:
    has_body = False

    async def receive_in_time() -> Message:
        nonlocal has_body
        try:  # After the body, this only waits for the client to hang up.
            async with asyncio.timeout(None if has_body else seconds):
                message = await receive()
        except TimeoutError:
            raise Refusal(
                "request_timeout", f"No more of the body came for {seconds:g} s (`stall_timeout_s`)."
            ) from None
        has_body = not message.get("more_body")
        return message

    return receive_in_time


def timed_send(send: Send, seconds: float) -> Send:
    async def send_in_time(message: Message) -> None:
        body = message.get("body", b"")
        for start in range(0, len(body) or 1, _SLICE):
            more = message.get("more_body", False) or start + _SLICE < len(body)
            try:
                async with asyncio.timeout(seconds):
                    await send(
                        {**message, "body": body[start : start + _SLICE], "more_body": more} if body else message
                    )
            except TimeoutError:
                raise Stalled from None

    return send_in_time
