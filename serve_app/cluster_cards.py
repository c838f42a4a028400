"""Which card the pages in flight are sized for. Serve fixes a deployment's limits before any replica has started."""

import logging
from contextlib import suppress

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from deployments.inference.cards import MEMORY_GB, Card, installed_cards

logger = logging.getLogger("ray.serve")

_WAIT_FOR_NODES_S = 60

_list_cards = ray.remote(num_cpus=0, max_retries=0)(installed_cards)


def smallest_card(accelerator_type: str | None) -> Card | None:
    """Of those that a replica may get. A limit that suits a larger one would leave pages queueing at this one."""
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
