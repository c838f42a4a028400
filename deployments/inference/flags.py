"""How a replica shows the ingress that it failed its self-test.

A call to the replica would wait behind its pages, and count as load. So it starts a named actor, which does nothing but
exist, and which Ray ends together with the replica.
"""

import uuid

import ray
from ray import serve
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


class _Flag:
    pass


def flag_failed_self_test() -> object:
    """The flag stands for as long as the caller keeps what this returns."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return ray.remote(_Flag).options(name=_prefix() + uuid.uuid4().hex, num_cpus=0, scheduling_strategy=here).remote()


def any_failed_self_test() -> bool:
    """Among the live replicas of the caller's application."""
    return any(name.startswith(_prefix()) for name in ray.util.list_named_actors())


def _prefix() -> str:
    return f"sunray-failed-self-test#{serve.get_replica_context().app_name}#"
