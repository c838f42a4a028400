"""Whether pages can be read. Serve is asked, because a call to a replica would wait behind its pages."""

import asyncio

from cachetools import TTLCache
from ray import serve
from ray.serve.schema import DeploymentStatusOverview

from deployments.errors import Refusal
from deployments.inference import self_test
from deployments.inference.deployment import any_failed_self_test
from deployments.inference.engines.remote import server_problem
from deployments.settings import Autoscaling, Replicas, Settings
from serve_app.pipeline.workers import Readiness, SelfTest

_REMOTE_TIMEOUT_S = 0.8  # surya-ocr waits one second for /health.
_REMOTE_CHECK_S = 2  # /health needs no key, so its callers share one question to the remote server for this long.

# Remembered, because Serve lists none while it builds a new config, though their replicas go on working.
_deployments: dict[str, DeploymentStatusOverview] = {}
_remote_checks: TTLCache[str, asyncio.Task[str | None]] = TTLCache(1, _REMOTE_CHECK_S)


async def readiness(settings: Settings) -> Readiness:
    status = await asyncio.to_thread(serve.status)
    _deployments.update(status.applications[serve.get_replica_context().app_name].deployments)
    if "Inference" not in _deployments:
        raise Refusal("unavailable", "The application is being deployed.")
    inference, rasterizer = _deployments["Inference"], _deployments["Rasterizer"]
    ready = _is_available(inference, settings.replicas) and _is_available(rasterizer, settings.rasterizers)
    if ready and settings.remote:
        ready = not await _recent_server_problem(settings)
    verdict = await _self_test(settings) if _running(inference) else None
    return Readiness(ready, _running(inference), verdict, [self_test.FAILED.message] if verdict == "failed" else [])


async def _recent_server_problem(settings: Settings) -> str | None:
    if (check := _remote_checks.get(settings.served_name)) is None:
        check = _remote_checks[settings.served_name] = asyncio.create_task(server_problem(settings, _REMOTE_TIMEOUT_S))
    return await asyncio.shield(check)


async def _self_test(settings: Settings) -> SelfTest:
    if settings.self_test == "off" or settings.engine == "embedded":
        return "off"
    return "failed" if await asyncio.to_thread(any_failed_self_test) else "passed"


def _running(deployment: DeploymentStatusOverview) -> int:
    return deployment.replica_states.get("RUNNING", 0)  # type: ignore[call-overload]


def _is_available(deployment: DeploymentStatusOverview, replicas: Replicas | None) -> bool:
    """One that has scaled to zero counts as available, since a request wakes it."""
    may_sleep = isinstance(replicas, Autoscaling) and not replicas.min_replicas
    return _running(deployment) > 0 or (may_sleep and deployment.status in ("HEALTHY", "UPSCALING", "DOWNSCALING"))
