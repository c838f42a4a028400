"""`ModelReader` as a Serve deployment."""

import uuid
from collections.abc import Callable
from typing import Any

import ray
from ray import serve
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from deployments.core.chat import Prompt
from deployments.core.metrics import metrics
from deployments.inference.batch import Generation, prepare_batch
from deployments.inference.engines.engine import Engine
from deployments.inference.engines.remote import server_problem
from deployments.inference.reader import ModelReader
from deployments.settings import Batching, Settings

EngineFactory = Callable[[Settings], Engine]

_REMOTE_CHECK_TIMEOUT_S = 10


async def check_remote(settings: Settings) -> None:
    if settings.remote and (problem := await server_problem(settings, _REMOTE_CHECK_TIMEOUT_S)):
        raise RuntimeError(problem)


class Inference(ModelReader):
    """Serve sends it no page until the constructor, with its self-test, has finished."""

    async def __init__(self, settings: Settings, make_engine: EngineFactory) -> None:  # type: ignore[misc]
        await check_remote(settings)
        super().__init__(settings, make_engine(settings))
        await self.start()
        self._flag = _raise_flag() if self.failed_self_test else None

    async def reconfigure(self, user_config: dict[str, Any]) -> None:
        """Serve calls this after the constructor, and again whenever the config's `user_config` changes."""
        batching = Batching(**self._settings.model_dump(include=set(Batching.model_fields)) | user_config)
        self._batch.set_max_batch_size(batching.max_batch_size)  # type: ignore[attr-defined]
        self._batch.set_batch_wait_timeout_s(batching.batch_wait_timeout_s)  # type: ignore[attr-defined]

    @serve.batch
    async def _batch(self, prompts: list[Prompt]) -> list[Generation | Exception]:
        metrics().batch_size.observe(len(prompts))
        with metrics().timed("prepare"):
            return await prepare_batch(self._engine, prompts)

    def __del__(self) -> None:
        if hasattr(self, "_engine"):
            self._engine.shutdown()


class _Flag:
    """A named actor that only exists, to show the ingress that a replica failed its self-test.

    Asking the replica itself would wait behind its pages, and count as load. Ray ends the actor with the replica.
    """


def _raise_flag() -> object:
    """The actor lives for as long as the caller keeps this handle."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    name = _flag_prefix() + uuid.uuid4().hex
    return ray.remote(_Flag).options(name=name, num_cpus=0, scheduling_strategy=here).remote()


def any_failed_self_test() -> bool:
    """Among the live replicas of the caller's application."""
    return any(name.startswith(_flag_prefix()) for name in ray.util.list_named_actors())


def _flag_prefix() -> str:
    return f"sunray-failed-self-test#{serve.get_replica_context().app_name}#"
