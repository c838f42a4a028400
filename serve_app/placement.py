"""Serve's options for each deployment: how many replicas it has, what each holds, and how it drains."""

import math
from dataclasses import dataclass
from typing import Any

from deployments.inference.cards import Card
from deployments.settings import Autoscaling, Settings

Options = dict[str, Any]

# Left to itself, glibc gives each page's buffers back to the kernel, and faults them in again 4 KB at a time.
HEAP_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}

_MOST_THREADS = 4
_DRAFTERS_PER_GPU = 8
_LONGEST_REQUEST_S = 6 * 3600


@dataclass(frozen=True)
class Placement:
    settings: Settings
    cpus: int
    gpus: int
    runtime_env: Options  # The application's. Serve withholds it from a deployment that has one of its own.
    card: Card | None = None

    @property
    def _prompted(self) -> bool:
        return self.settings.engine != "embedded"

    @property
    def _replicas(self) -> int | Autoscaling:
        """Of Inference."""
        if self.settings.replicas:
            return self.settings.replicas
        if not self._prompted:
            return max(1, min(2, self.cpus), self.cpus // 2)
        gpus = self.settings.gpus
        return max(1, self.gpus * int(1 / gpus) if 0 < gpus < 1 else self.gpus // int(gpus) if gpus else 1)

    @property
    def _pages_a_replica(self) -> int:
        if self.settings.remote:
            return self.settings.remote.concurrency
        if not self._prompted:
            return 2
        # One batch more than the engine runs at once, so that it never waits for a page to be prepared.
        return self.settings.vllm_arguments_on(self.card)["max_num_seqs"] + self.settings.max_batch_size

    @property
    def pages_in_flight(self) -> int:
        """Enough for the most replicas that there can be, or one document could not call for them."""
        return self.settings.pages_in_flight or _most(self._replicas) * self._pages_a_replica

    @property
    def threads(self) -> int:
        """Of an embedded reader. Replicas overlap on the cores, since only recognition uses all threads."""
        if self._prompted or isinstance(self._replicas, Autoscaling):
            return 2
        return max(1, min(2 * self.cpus // self._replicas, self.cpus, _MOST_THREADS))

    def inference(self) -> Options:
        if not self._prompted:
            # Half its share of the CPUs, which leaves room for the rest however small the machine.
            share = self.cpus // self._replicas if isinstance(self._replicas, int) else self.threads
            actor = self._on_cpus(max(1, min(share, self.threads)) / 2) | self._heap
            # It reads one page at a time. The next waits inside it, or it would idle until Serve polled it again.
            return self._options("Inference", self._replicas, self._pages_a_replica, actor, target=2)
        actor = {"num_cpus": 1, "num_gpus": self.settings.gpus, "accelerator_type": self.settings.accelerator_type}
        pages = self._pages_a_replica
        options = self._options("Inference", self._replicas, pages, actor | self._heap, target=0.8 * pages)
        return options | {"user_config": self.settings.model_dump(include={"max_batch_size", "batch_wait_timeout_s"})}

    def embedded(self) -> Options:
        """Beside a prompted model."""
        drafting = self.settings.drafts != "off"  # Then every page passes through one.
        most = _most(self._replicas) * (_DRAFTERS_PER_GPU if drafting and self.settings.gpus else 1)
        replicas = self.settings.embedded_replicas or Autoscaling(min_replicas=int(drafting), max_replicas=most)
        return self._options("Embedded", replicas, 1, self._on_cpus(0.5) | self._heap, target=2)

    def rasterizer(self) -> Options:
        most = _most(self._replicas)
        most = math.ceil(most / 8) if not self._prompted else 2 * most if self.settings.gpus else most
        follows = Autoscaling(max_replicas=most) if isinstance(self._replicas, Autoscaling) else most
        # It draws one page at a time, but Serve polls replicas that are full, which costs more than drawing.
        actor = self._on_cpus(0.25) | self._heap
        return self._options("Rasterizer", self.settings.rasterizers or follows, 32, actor, target=2)

    def ingress(self) -> Options:
        replicas, requests = self.settings.ingresses, self.settings.max_requests
        # A document is lost with its ingress, so a lone one stays on the node that the cluster cannot outlive.
        actor = (
            {"num_cpus": 0, "resources": {"node:__internal_head__": 0.001}} if replicas == 1 else self._on_cpus(0.25)
        )
        # Its limit leaves room to refuse, and to answer /health.
        options = self._options("Ingress", replicas, 2 * requests + 100, actor, target=requests / 4)
        return options | {"graceful_shutdown_timeout_s": _LONGEST_REQUEST_S}

    def _on_cpus(self, cpus: float) -> Options:
        resource = self.settings.cpu_node_resource
        return {"num_cpus": cpus, "resources": {resource: 1} if resource else {}}

    @property
    def _heap(self) -> Options:
        """For replicas that handle pixels. In the ingress it would hold on to uploads."""
        variables = HEAP_ENVIRONMENT | self.runtime_env.get("env_vars", {})
        return {"runtime_env": self.runtime_env | {"env_vars": variables}}

    def _options(self, name: str, replicas: int | Autoscaling, at_once: int, actor: Options, target: float) -> Options:
        options = {
            "name": name,
            "max_ongoing_requests": at_once,
            "ray_actor_options": {option: value for option, value in actor.items() if value is not None},
            "health_check_period_s": 1,
            "graceful_shutdown_timeout_s": self.settings.page_timeout_s,
            "graceful_shutdown_wait_loop_s": 0.5,
            "logging_config": {"enable_access_log": False},  # It would get a line for every page in every stage.
        }
        if isinstance(replicas, int):
            return options | {"num_replicas": replicas}
        scaling = {"target_ongoing_requests": target} | replicas.model_dump(exclude_none=True)
        return options | {"autoscaling_config": scaling}


def _most(replicas: int | Autoscaling) -> int:
    return replicas if isinstance(replicas, int) else replicas.max_replicas
