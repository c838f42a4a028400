"""When rows become a shard."""

import threading
import time
from contextlib import suppress
from typing import Self

from serve_app.batch.rows import Outcome
from serve_app.batch.shards import Shards

_SHARD_BYTES = 16 * 2**20  # Of JSON: some 1,500 pages. It takes several times as much memory to make a shard.
# A row waits for a tenth of the run's time so far: a kill costs little, and yet a long run makes few shards.
_WAIT_SHARE, _MIN_WAIT_S, _MAX_WAIT_S = 0.1, 1, 300


class ShardWriter:
    def __init__(self, shards: Shards) -> None:
        self._shards, self._started = shards, time.monotonic()
        self._rows: dict[int | None, dict[str, bytes]] = {}  # By the shard that has their earlier rows, and path.
        self._bytes = 0
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._failure: Exception | None = None

    def add(self, outcome: Outcome) -> None:
        if not outcome.line:
            return
        with self._lock:
            if not self._rows:
                wait = min(max(_WAIT_SHARE * (time.monotonic() - self._started), _MIN_WAIT_S), _MAX_WAIT_S)
                self._timer = threading.Timer(wait, self._flush_on_timer)
                self._timer.start()
            self._rows.setdefault(outcome.shard, {})[outcome.path] = outcome.line
            self._bytes += len(outcome.line)
            if self._bytes >= _SHARD_BYTES or self._failure:
                self._flush()

    def _flush(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._failure:
                raise self._failure
            # Taken out first, so that Ctrl-C in the middle cannot have them written twice.
            rows, self._rows, self._bytes = self._rows, {}, 0
            try:
                for shard, lines in rows.items():
                    if shard is None:
                        self._shards.add(list(lines.values()))
                    else:
                        self._shards.replace_rows(shard, lines)
            except Exception as error:
                self._failure = error
                raise

    def _flush_on_timer(self) -> None:
        with suppress(Exception):  # The next row, or the end, raises it.
            self._flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._flush()
