"""DeepSeek-OCR's guard against loops, for vLLM's Model Runner V2, which has none of its own."""

from typing import Any

import torch
from vllm.v1.worker.gpu.sample.logits_processor import LogitsProcessor

from deployments.inference.models.deepseek import MAY_REPEAT, NGRAM, NGRAM_WINDOW

_OF_PROMPT = -1  # In place of a token that the model did not write.


class NGramGuard(LogitsProcessor):
    """Forbids the token that would repeat an n-gram. It works on the card's own tensors, so the host never waits."""

    def __init__(self, vllm_config: Any, requests: Any) -> None:
        self._requests = requests
        self._window = torch.arange(1 - NGRAM_WINDOW, 1, device=requests.device)
        self._may_repeat = torch.tensor(MAY_REPEAT, device=requests.device)

    def apply(self, logits: Any, ctx: Any) -> Any:
        slots, places = ctx.expanded_idx_mapping.long()[:, None], ctx.pos.long()[:, None] + self._window
        latest = self._requests.all_token_ids.gpu[slots, places.clamp(min=0)].long()
        latest = torch.where(places >= self._requests.prompt_len.gpu[slots], latest, _OF_PROMPT)
        ngrams = latest.unfold(1, NGRAM, 1)
        begins_again = (ngrams[..., :-1] == latest[:, None, 1 - NGRAM :]).all(-1) & (ngrams[..., 0] != _OF_PROMPT)
        forbidden = begins_again & (ngrams[..., -1:] != self._may_repeat).all(-1)
        return logits.scatter_add_(1, ngrams[..., -1].clamp(min=0), torch.where(forbidden, -torch.inf, 0.0))
