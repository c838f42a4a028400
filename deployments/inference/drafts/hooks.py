"""All that drafts need of vLLM's internals.

A proposer sees rows of tokens and cannot tell whose they are. So ours proposes nothing, and drafts are filled in by
the scheduler, which has the requests.
"""

from typing import Any
from weakref import WeakKeyDictionary

from vllm.v1.outputs import DraftTokenIds

from deployments.inference.drafts.aligner import DRAFT_KEY, DraftAligner
from deployments.inference.engines.scheduler import QuietScheduler

_NO_TOKEN = -1  # It takes up a place in a draft, and is never accepted.


def engine_arguments(longest: int) -> dict[str, Any]:
    proposer = {"method": "custom_class", "model": f"{__name__}.SilentProposer", "num_speculative_tokens": longest}
    return {
        "speculative_config": proposer,
        "scheduler_cls": f"{__name__}.DraftingScheduler",
        "async_scheduling": False,  # A draft depends on the step before it.
        "per_request_spec_decode_metrics": "summary",
    }


class SilentProposer:
    def __init__(self, vllm_config: Any) -> None:
        pass

    def load_model(self, model: Any) -> None:
        pass

    def propose(self, sampled_token_ids: list[list[int]], *_: Any, **__: Any) -> list[list[int]]:
        return [[] for _ in sampled_token_ids]


class DraftingScheduler(QuietScheduler):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._aligners: WeakKeyDictionary[Any, DraftAligner] = WeakKeyDictionary()  # Freed with their requests.
        # On a CPU, a step with less than a full draft corrupts the state of linear-attention layers such as Surya's.
        self._least = self.num_spec_tokens if self.vllm_config.model_config.is_hybrid else 0
        needed = self.max_num_running_reqs * (self._least + 1)
        if needed > self.max_num_scheduled_tokens:
            raise ValueError(f"With `drafts`, `max_num_batched_tokens` must be {needed} or more, or drafts are cut.")

    def update_draft_token_ids(self, draft_token_ids: DraftTokenIds) -> None:
        requests = [self.requests[name] for name in draft_token_ids.req_ids if name in self.requests]
        drafts = DraftTokenIds([request.request_id for request in requests], [*map(self._draft, requests)])
        super().update_draft_token_ids(drafts)
        for request in requests:
            if not request.is_prefill_chunk:
                request.spec_token_ids += [_NO_TOKEN] * (self._least - len(request.spec_token_ids))

    def _draft(self, request: Any) -> list[int]:
        if not (draft := (request.sampling_params.extra_args or {}).get(DRAFT_KEY)):
            return []
        if request not in self._aligners:
            self._aligners[request] = DraftAligner(draft)
        aligner = self._aligners[request]
        aligner.advance(request.output_token_ids[len(aligner.written) :])
        return aligner.propose(self._least, self.num_spec_tokens)
