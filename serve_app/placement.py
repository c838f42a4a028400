"""Serve's options for each deployment: how many replicas it has, what each holds, and how it drains."""

import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from deployments.inference.arguments import vllm_arguments
from deployments.inference.cards import MEMORY_GB, Card, installed_cards
from deployments.settings import Autoscaling, Settings

logger = logging.getLogger("ray.serve")

Options = dict[str, Any]

# Left to itself, glibc gives each page's buffers back to the kernel, and faults them in again 4 KB at a time.
HEAP_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}

_THREADS = 2  # For an embedded reader, which gets as many cores.
_MAX_THREADS = 4  # For one embedded reader. Only recognition uses them, so further cores go to further replicas.
_EMBEDDED_PAGES = 2  # One being read, and one waiting. Otherwise the replica idles until Serve polls it again.
_DRAFTERS_PER_GPU = 8  # Laying out a page takes a core about as long as a GPU takes for several.
_EMBEDDED_PER_RASTERIZER = 8  # OCR takes many times as long as rendering.
_RASTERIZERS_PER_GPU = 2  # So that one slow page does not leave the card idle.
_RASTERIZER_PAGES = 32  # It renders one at a time. But Serve polls a full replica, which costs more than rendering.
_TARGET_LOAD = 0.8  # Of a replica's pages. Above it Serve adds a replica, before pages have to wait.
_SPARE_REQUESTS = 100  # Over twice `max_requests`, so that a full ingress can still refuse, and answer /health.
_MAX_DRAIN_S = 6 * 3600  # For an ingress to finish its documents.
_WAIT_FOR_NODES_S = 60  # To list their cards. It takes a new worker process on each.

# Serve adds a replica when the present ones have this much work each:
_TARGET_CPU_PAGES = 2  # One page in hand and one waiting.
_TARGET_REQUEST_SHARE = 0.25  # Of an ingress's `max_requests`, well before it has to refuse any.

# What replicas reserve of Ray's CPUs. It is less than they use, so that the whole service fits on two cores.
_LIGHT_CPUS, _EMBEDDED_CPUS = 0.25, 0.5
_HEAD_NODE = {"node:__internal_head__": 0.001}  # Any share of this resource places a replica there.

_list_cards = ray.remote(num_cpus=0, max_retries=0)(installed_cards)


@dataclass(frozen=True)
class Placement:
    settings: Settings
    cpus: int
    gpus: int
    runtime_env: Options  # The application's. Serve withholds it from a deployment that has one of its own.
    card: Card | None = None  # The pages in flight are sized for it, since Serve fixes them before a replica starts.

    @classmethod
    def on_this_cluster(cls, settings: Settings, engine: str) -> Self:
        settings = settings.model_copy(update={"engine": engine})
        cpus, gpus = (int(ray.cluster_resources().get(kind, 0)) for kind in ("CPU", "GPU"))
        needs_card = settings.gpus and "max_num_seqs" not in settings.vllm
        card = _smallest_card(settings.accelerator_type) if needs_card else None
        return cls(settings, cpus, gpus, dict(ray.get_runtime_context().runtime_env), card)

    @property
    def _has_model(self) -> bool:
        return self.settings.engine != "embedded"

    @property
    def _replicas(self) -> int | Autoscaling:
        """Of Inference."""
        if self.settings.replicas:
            return self.settings.replicas
        if not self._has_model:
            small_machine = min(self.cpus, _THREADS)  # There, each core gets a replica.
            return max(1, small_machine, self.cpus // _THREADS)
        each = self.settings.gpus
        if not each:
            return 1
        return max(1, self.gpus * int(1 / each) if each < 1 else self.gpus // int(each))

    @property
    def _pages_per_replica(self) -> int:
        if self.settings.remote:
            return self.settings.remote.concurrency
        if not self._has_model:
            return _EMBEDDED_PAGES
        # One batch more than the engine runs at once, so that it never waits for a page to be prepared.
        return vllm_arguments(self.settings, self.card)["max_num_seqs"] + self.settings.max_batch_size

    @property
    def pages_in_flight(self) -> int:
        """Enough to fill the largest number of replicas, so that one document can make Serve scale up to it."""
        return self.settings.pages_in_flight or _max_replicas(self._replicas) * self._pages_per_replica

    @property
    def threads(self) -> int:
        """For each embedded reader: twice its share of the cores, since only recognition uses all its threads."""
        if self._has_model or isinstance(self._replicas, Autoscaling):
            return _THREADS
        return max(1, min(2 * self.cpus // self._replicas, self.cpus, _MAX_THREADS))

    def inference(self) -> Options:
        if not self._has_model:
            # Half its share of the CPUs, which leaves room for the rest however small the machine.
            share = self.cpus // self._replicas if isinstance(self._replicas, int) else self.threads
            actor = self._on_cpus(max(1, min(share, self.threads)) / 2) | self._heap
            return self._options("Inference", self._replicas, self._pages_per_replica, actor, target=_TARGET_CPU_PAGES)
        actor = {"num_cpus": 1, "num_gpus": self.settings.gpus, "accelerator_type": self.settings.accelerator_type}
        pages = self._pages_per_replica
        options = self._options("Inference", self._replicas, pages, actor | self._heap, target=_TARGET_LOAD * pages)
        return options | {"user_config": self.settings.model_dump(include={"max_batch_size", "batch_wait_timeout_s"})}

    def embedded(self) -> Options:
        """For the embedded readers beside a model."""
        drafting = self.settings.drafts != "off"  # Then every page passes through one.
        most = _max_replicas(self._replicas) * (_DRAFTERS_PER_GPU if drafting and self.settings.gpus else 1)
        replicas = self.settings.embedded_replicas or Autoscaling(min_replicas=int(drafting), max_replicas=most)
        return self._options(
            "Embedded", replicas, 1, self._on_cpus(_EMBEDDED_CPUS) | self._heap, target=_TARGET_CPU_PAGES
        )

    def rasterizer(self) -> Options:
        most = _max_replicas(self._replicas)
        if not self._has_model:
            most = math.ceil(most / _EMBEDDED_PER_RASTERIZER)
        elif self.settings.gpus:
            most *= _RASTERIZERS_PER_GPU
        default = Autoscaling(max_replicas=most) if isinstance(self._replicas, Autoscaling) else most
        actor = self._on_cpus(_LIGHT_CPUS) | self._heap
        return self._options(
            "Rasterizer", self.settings.rasterizers or default, _RASTERIZER_PAGES, actor, target=_TARGET_CPU_PAGES
        )

    def ingress(self) -> Options:
        replicas, requests = self.settings.ingresses, self.settings.max_requests
        # Open requests are lost with their ingress. So a single one runs on the head node, which is never scaled away.
        on_head = {"num_cpus": 0, "resources": _HEAD_NODE}
        actor = on_head if replicas == 1 else self._on_cpus(_LIGHT_CPUS)
        options = self._options(
            "Ingress", replicas, 2 * requests + _SPARE_REQUESTS, actor, target=_TARGET_REQUEST_SHARE * requests
        )
        return options | {"graceful_shutdown_timeout_s": _MAX_DRAIN_S}

    def _on_cpus(self, cpus: float) -> Options:
        resource = self.settings.cpu_node_resource
        return {"num_cpus": cpus, "resources": {resource: 1} if resource else {}}

    @property
    def _heap(self) -> Options:
        """For replicas that handle pixels. The ingress goes without, or it would keep the memory of past uploads."""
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


def _max_replicas(replicas: int | Autoscaling) -> int:
    return replicas if isinstance(replicas, int) else replicas.max_replicas


def _smallest_card(accelerator_type: str | None) -> Card | None:
    """Among the cards that a replica may get. A limit sized for a larger card would leave pages queueing at it."""
    resource = f"accelerator_type:{accelerator_type}" if accelerator_type else "GPU"
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get(resource)]
    if cards := _cards_of(nodes):
        return min(cards, key=lambda card: card.memory_gib)
    if accelerator_type and accelerator_type in MEMORY_GB:
        return Card(accelerator_type, MEMORY_GB[accelerator_type])
    logger.warning(
        "No card can be seen yet, so the pages in flight suit one of 24 GB. "
        "For a larger one, set `accelerator_type` or `vllm: {max_num_seqs: ...}`."
    )
    return None


def _cards_of(nodes: list[str]) -> list[Card]:
    strategies = (NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes)
    listings = [_list_cards.options(scheduling_strategy=strategy).remote() for strategy in strategies]
    ready, _ = ray.wait(listings, num_returns=len(listings), timeout=_WAIT_FOR_NODES_S)
    cards: list[Card] = []
    for listing in ready:
        with suppress(RayError):  # A node that has just left, or whose driver is broken, is no reason not to start.
            cards += [installed.card for installed in ray.get(listing)]
    return cards
