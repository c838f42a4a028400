import asyncio
from collections import deque


class FairSemaphore:
    """Each key has a queue of its own, and the queues take turns, however long they are."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}  # The first has the next turn.

    async def acquire(self, key: str) -> None:
        if self._free:
            self._free -= 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._queues.setdefault(key, deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # Its turn had just come.
                self.release()
            raise

    def release(self) -> None:
        while self._queues:
            queue = self._queues.pop(key := next(iter(self._queues)))
            turn = queue.popleft()
            if queue:
                self._queues[key] = queue
            if not turn.cancelled():
                turn.set_result(None)
                return
        self._free += 1
