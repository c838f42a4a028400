"""vLLM's scheduler, made to take the oldest page first, and to report seldom.

Left to itself, the engine reports after every step. Each report wakes the replica's one event loop, which has images to
prepare and answers to parse, and adds a sample for every token to a histogram that Ray's agent replays in Python.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.core.sched.request_queue import PriorityRequestQueue
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.engine import EngineCoreOutput, EngineCoreOutputs
from vllm.v1.metrics.stats import PrefixCacheStats, SchedulerStats
from vllm.v1.outputs import LogprobsLists

_STEPS_PER_REPORT = 32  # Under a second on a GPU, so a loop is still caught early.
_REPLICA = 0  # The engine's only client.


class QuietScheduler(Scheduler):
    """Holds back the tokens in the middle of answers."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        # Not by `scheduling_policy`, which also preempts by priority. That can take a request out of the step that is
        # being planned, and leave the prefix and encoder caches naming work that was never done.
        self.waiting = PriorityRequestQueue()
        self._held: dict[str, list[EngineCoreOutput]] = defaultdict(list)
        self._held_steps = 0
        self._held_drafts: Any = None

    def update_from_output(self, *arguments: Any) -> dict[int, EngineCoreOutputs]:
        report = super().update_from_output(*arguments).get(_REPLICA) or EngineCoreOutputs()
        for output in report.outputs:
            self._held[output.request_id].append(output)
        self._held_steps += 1
        if self._held_steps < _STEPS_PER_REPORT and self._can_wait(report):
            return {}
        report.outputs = [*map(_joined, self._held.values())]
        if report.scheduler_stats:
            report.scheduler_stats.spec_decoding_stats = self._held_drafts
        self._held, self._held_steps, self._held_drafts = defaultdict(list), 0, None
        return {_REPLICA: report}

    def make_spec_decoding_stats(self, _: Any, *arguments: Any, **keywords: Any) -> None:
        """Adds to one count for all the steps of a report."""
        counted = super().make_spec_decoding_stats(self._held_drafts, *arguments, **keywords)
        self._held_drafts = counted or self._held_drafts

    def _can_wait(self, report: EngineCoreOutputs) -> bool:
        if not self.running or report.finished_requests or _has_counts(report.scheduler_stats):
            return False
        return not any(map(self._is_awaited, report.outputs))

    def _is_awaited(self, output: EngineCoreOutput) -> bool:
        if output.finished or output.prefill_stats or output.events:
            return True
        sampling = self.requests[output.request_id].sampling_params
        return bool(sampling.stream_interval == 1 or sampling.stop)  # It is the replica that finds a stop string.


class QuietAsyncScheduler(QuietScheduler, AsyncScheduler):
    pass


def quiet_scheduler(vllm_config: Any, **keywords: Any) -> QuietScheduler:
    """For `scheduler_cls`. Only by now has vLLM decided whether it schedules ahead, as it does on a GPU."""
    cls = QuietAsyncScheduler if vllm_config.scheduler_config.async_scheduling else QuietScheduler
    return cls(vllm_config=vllm_config, **keywords)


def _has_counts(stats: SchedulerStats | None) -> bool:
    """Whether a step's statistics hold anything that those of a later step will not."""
    if not stats:
        return False
    optional = stats.perf_stats, stats.cudagraph_stats, stats.kv_connector_stats, stats.kv_cache_eviction_events
    return stats.prefix_cache_stats != PrefixCacheStats() or any(optional)


def _joined(outputs: list[EngineCoreOutput]) -> EngineCoreOutput:
    """One request's outputs as one. All but the last have only tokens to tell."""
    last = outputs[-1]
    last.new_token_ids = [token for output in outputs for token in output.new_token_ids]
    if steps := [output.new_logprobs for output in outputs if output.new_logprobs]:
        width = min(step.logprobs.shape[1] for step in steps)  # A step has as many as any request in it asked for.
        last.new_logprobs = LogprobsLists(
            np.concatenate([step.logprob_token_ids[:, :width] for step in steps]),
            np.concatenate([step.logprobs[:, :width] for step in steps]),
            np.concatenate([step.sampled_token_ranks for step in steps]),
        )
    return last
