"""The guard's arithmetic, on the CPU's tensors. No card has run it."""

import random
from types import SimpleNamespace

import torch

from deployments.inference.engines.ngram_guard import NGramGuard
from deployments.inference.models.deepseek import MAY_REPEAT, NGRAM, NGRAM_WINDOW


def forbidden(*requests):
    """For each pair of a prompt and an answer so far. The rows come in another order than the slots."""
    held = torch.full((len(requests), 400), 7, dtype=torch.int32)  # What lies past the end is an earlier request's.
    for slot, (prompt, answer) in enumerate(reversed(requests)):
        held[slot, : len(prompt + answer)] = torch.tensor(prompt + answer)
    prompts = torch.tensor([len(prompt) for prompt, _ in reversed(requests)], dtype=torch.int32)
    state = SimpleNamespace(
        device="cpu", all_token_ids=SimpleNamespace(gpu=held), prompt_len=SimpleNamespace(gpu=prompts)
    )
    step = SimpleNamespace(
        expanded_idx_mapping=torch.arange(len(requests), dtype=torch.int32).flip(0),
        pos=torch.tensor([len(prompt + answer) - 1 for prompt, answer in requests]),
    )
    logits = NGramGuard(None, state).apply(torch.ones(len(requests), max(MAY_REPEAT) + 1), step)
    assert set(logits.unique().tolist()) <= {1, -torch.inf}
    return [set(row.isinf().nonzero().flatten().tolist()) for row in logits]


def test_only_a_repeat_within_the_answer_s_window_is_forbidden():
    run, cell = [*range(29)], MAY_REPEAT[0]
    assert forbidden(
        ([5], [*run, 77, *run]),
        ([5], [*run, cell, *run]),
        ([*run, 77], run),
        ([5], [*run, 77, *range(100, 131), *run]),
        ([5], [*run, 77, *range(100, 132), *run]),
        ([0] * 200, []),
    ) == [{77}, set(), set(), {77}, set(), set()]


def test_it_agrees_with_the_rule_as_its_makers_state_it():
    draw, requests = random.Random(0), []
    for _ in range(100):
        unit = draw.choices([0, 1, 2, *MAY_REPEAT], k=draw.randint(1, 70))
        requests.append((unit[: draw.randint(1, 40)], (unit * 200)[: draw.randint(0, 200)]))

    def by_the_rule(answer):
        window = answer[-NGRAM_WINDOW:]
        ngrams = (window[start : start + NGRAM] for start in range(len(window) - NGRAM + 1))
        return {ngram[-1] for ngram in ngrams if ngram[:-1] == answer[1 - NGRAM :]} - set(MAY_REPEAT)

    expected = [by_the_rule(answer) for _, answer in requests]
    assert forbidden(*requests) == expected and 20 < sum(map(bool, expected)) < 80
