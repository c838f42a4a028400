"""Calling a job's `webhook` when it ends, as Standard Webhooks has it. Calls wait in the store, for any ingress."""

import asyncio
import json
import logging
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import NamedTuple

import httpx
from pydantic import BaseModel, ValidationError
from standardwebhooks import Webhook

from deployments.errors import Refusal
from serve_app.jobs.job import End, Job
from serve_app.jobs.records import Records
from serve_app.jobs.store import unless_gone
from serve_app.jobs.webhook_secrets import webhook_secret
from serve_app.pipeline.hosts import check_host, is_web_url

logger = logging.getLogger("ray.serve")

WAITS_S = (5, 30, 120, 600, 1800, 3600, 7200, 18_000, 36_000)  # After each failed try: within a job's default life.

_TIMEOUT_S = 15  # The standard advises 15 to 30.
_POLL_S = 2  # For calls that have come due, or that another ingress has left.
_CALLS_AT_ONCE = 16  # For each key, so that one key's receiver that hangs holds up no other's.
_MAX_PORT = 65_535
_MAX_RETRY_AFTER_S = 36_000  # As the longest of our own waits.


class Call(BaseModel):
    job: str
    body: str
    tries: int = 0
    due_at: float = 0


class _Failure(NamedTuple):
    cause: str
    retry_after_s: float = 0


class Webhooks:
    def __init__(self, records: Records, allowed_hosts: list[str]) -> None:
        self._records, self._store, self._allowed_hosts = records, records.store, allowed_hosts
        self._due_at: dict[str, float] = {}  # So that a call which is not due need not be read.
        self._calling: dict[str, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()

    def check(self, webhook: str, key: str) -> None:
        try:
            url = httpx.URL(webhook)
        except (httpx.InvalidURL, ValueError):
            url = httpx.URL()
        if not is_web_url(url) or url.userinfo or (url.port or 0) > _MAX_PORT:
            raise Refusal("invalid_request", "`webhook` is an `http` or `https` URL, with no password in it.")
        check_host(url, self._allowed_hosts)
        webhook_secret(key)

    async def announce(self, job: Job, end: End) -> None:
        """Doing so twice for one end makes one message."""
        if job.webhook:
            status = await self._records.status(job, end.state, end)
            at = datetime.fromtimestamp(end.at, UTC).isoformat()
            body = json.dumps({"type": f"job.{end.state}", "timestamp": at, "data": status.model_dump()})
            await self._store.make_folder("webhooks")
            await self._save(f"{job.owner}-{job.id}_{int(end.at * 1000)}", Call(job=job.id, body=body))
            self._changed.set()

    async def run(self) -> None:
        try:
            while self._allowed_hosts:
                self._changed.clear()
                with suppress(Refusal):  # The store has logged it.
                    self._start_calls(await self._store.names("webhooks"))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _POLL_S)
        finally:
            for task in self._calling.values():
                task.cancel()

    def _start_calls(self, messages: list[str]) -> None:
        self._due_at = {message: self._due_at.get(message, 0) for message in messages}
        self._calling = {message: task for message, task in self._calling.items() if not task.done()}
        due = [message for message, at in self._due_at.items() if at <= time.time() and message not in self._calling]
        calls = Counter(map(_key_of, self._calling))
        for message in sorted(due, key=self._due_at.__getitem__):
            if calls[key := _key_of(message)] < _CALLS_AT_ONCE:
                calls[key] += 1
                self._calling[message] = asyncio.create_task(self._attend_to(message))

    async def _attend_to(self, message: str) -> None:
        with suppress(Refusal):  # The store has logged it, and the next poll tries again.
            is_settled = True
            with unless_gone(), suppress(ValidationError):
                call = Call.model_validate_json(await self._store.read(f"webhooks/{message}") or b"")
                self._due_at[message] = call.due_at
                is_settled = call.due_at <= time.time() and await self._try(message, call)
            if is_settled:
                await self._store.erase(f"webhooks/{message}")
            self._changed.set()

    async def _try(self, message: str, call: Call) -> bool:
        """Whether that was the last try."""
        job, _, _ = await self._records.look_up(call.job)
        if not job.webhook:  # Its record is damaged, and the URL lost with it.
            return True
        # Other ingresses leave it alone meanwhile, and take it on if this one dies.
        await self._save(message, call.model_copy(update={"due_at": time.time() + _TIMEOUT_S + _POLL_S}))
        if not (failure := await self._post(job, message, call.body)):
            return True
        is_last = call.tries >= len(WAITS_S)
        logger.warning(
            "A webhook failed at try %d%s: %s", call.tries + 1, ", its last" if is_last else "", failure.cause
        )
        if not is_last:
            later = {"tries": call.tries + 1, "due_at": time.time() + max(WAITS_S[call.tries], failure.retry_after_s)}
            await self._save(message, call.model_copy(update=later))
        return is_last

    async def _post(self, job: Job, message: str, body: str) -> _Failure | None:
        """Returns why it must be sent again, if it must. The proxy variables are followed, and a redirect is not."""
        assert job.webhook
        try:
            self.check(job.webhook, job.owner)  # The settings may have changed since the job was submitted.
            headers = _signed(message, body, webhook_secret(job.owner)) | {"content-type": "application/json"}
            async with (
                asyncio.timeout(_TIMEOUT_S),
                httpx.AsyncClient(timeout=None) as client,
                client.stream("POST", job.webhook, content=body, headers=headers) as response,
            ):
                if response.is_success or response.status_code == HTTPStatus.GONE:
                    return None
                wait_s = _retry_after_s(response.headers.get("retry-after", ""))
                return _Failure(f"{response.url.host} answered {response.status_code}.", wait_s)
        except Refusal as refusal:
            return _Failure(refusal.message)
        except Exception as error:  # Whatever it is, it counts as a try.
            return _Failure(type(error).__name__)

    async def _save(self, message: str, call: Call) -> None:
        await self._store.write(f"webhooks/{message}", call.model_dump_json().encode())
        self._due_at[message] = call.due_at


def _key_of(message: str) -> str:
    return message.partition("-")[0]


def _retry_after_s(header: str) -> float:
    """It gives seconds, or a date."""
    with suppress(ValueError, OverflowError):
        seconds = int(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - time.time()
        return min(seconds, _MAX_RETRY_AFTER_S)
    return 0


def _signed(message: str, body: str, secret: str) -> dict[str, str]:
    now = datetime.now(UTC)
    signature = Webhook(secret).sign(message, now, body)
    return {"webhook-id": message, "webhook-timestamp": str(int(now.timestamp())), "webhook-signature": signature}
