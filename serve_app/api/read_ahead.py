"""Serve hands a body over as fast as the client sends it, and keeps in memory whatever has not been taken yet."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import Message, Receive

from serve_app.files.spool import IN_MEMORY, new_spool
from serve_app.pipeline.admission import check_temporary_room


@contextmanager
def read_ahead(receive: Receive) -> Iterator[Receive]:
    """At the first call, the whole body goes to a temporary file. A route then takes it at its own pace."""
    size: int | None = None

    async def receive_from_file() -> Message:
        nonlocal size
        if file.closed:
            return await receive()
        while size is None:
            message = await receive()
            if message["type"] != "http.request":
                file.close()
                return message
            check_temporary_room(file.tell() + len(message.get("body", b"")))
            file.write(message.get("body", b""))  # In no thread, or Serve would fetch more meanwhile.
            if not message.get("more_body"):
                size = file.tell()
                file.seek(0)
        check_temporary_room(size)  # For the route's own copy.
        body = file.read(IN_MEMORY)
        if file.tell() == size:
            file.close()
        return {"type": "http.request", "body": body, "more_body": not file.closed}

    with new_spool() as file:
        yield receive_from_file
