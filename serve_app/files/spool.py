"""A file on its way through the ingress. A large one waits in a temporary file, which has no name to be left behind."""

import asyncio
import hashlib
import io
import os
from collections.abc import AsyncIterable
from tempfile import SpooledTemporaryFile
from typing import IO

IN_MEMORY = 2**20  # Bytes. So many requests as may be open then hold half a gigabyte at most.

Data = bytes | IO[bytes]


def new_spool() -> IO[bytes]:
    return SpooledTemporaryFile(IN_MEMORY)


async def spooled(chunks: AsyncIterable[bytes]) -> IO[bytes]:
    """It is erased when it is closed or forgotten."""
    file, pending = new_spool(), bytearray()
    async for chunk in chunks:
        pending += chunk
        if len(pending) > IN_MEMORY:
            await asyncio.to_thread(file.write, pending)
            pending.clear()
    file.write(pending)
    return file


def size_of(data: Data) -> int:
    return len(data) if isinstance(data, bytes | bytearray) else data.seek(0, os.SEEK_END)


def from_start(data: Data) -> IO[bytes]:
    if isinstance(data, bytes | bytearray):
        return io.BytesIO(data)
    data.seek(0)
    return data


async def sha256_of(data: Data) -> bytes:
    return (await asyncio.to_thread(hashlib.file_digest, from_start(data), "sha256")).digest()  # type: ignore[arg-type]
