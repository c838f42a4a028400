"""A scheduler that can be told exactly when to draft. vLLM's EngineCore imports it."""

from itertools import takewhile

from deployments.inference.drafts.aligner import DRAFT_KEY
from deployments.inference.drafts.hooks import DraftingScheduler

HOLE = "<|pad|>"
_HOLE = 1


class HoleyScheduler(DraftingScheduler):
    def _draft(self, request):
        """A draft that opens with a hole is offered place for place, and not at all where it has one."""
        draft = (request.sampling_params.extra_args or {}).get(DRAFT_KEY, [])
        if draft[:1] != [_HOLE]:
            return super()._draft(request)
        place = request.num_output_tokens
        return list(takewhile(lambda token: token != _HOLE, draft[place : place + self.num_spec_tokens]))
