import random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from deployments.core.page_result import make_block
from deployments.inference.drafts.aligner import DraftAligner
from deployments.inference.engines.engine import Answer
from deployments.inference.models.catalog import MODELS, model_of
from deployments.results import Page
from deployments.settings import Settings

TEXT = random.Random(0).choices(range(30), k=2000)  # A token a character, as Surya has.
MARKUP = list(range(100, 112))


def decode(answer, draft):
    """How many steps the answer takes, and how many tokens are offered."""
    aligner, done, steps, offered = DraftAligner(draft), 0, 0, 0
    while done < len(answer):
        proposed = aligner.propose(0, 64)
        accepted = next((i for i, token in enumerate(proposed) if answer[done + i :][:1] != [token]), len(proposed))
        aligner.advance(answer[done : done + accepted + 1])
        done, steps, offered = done + accepted + 1, steps + 1, offered + len(proposed)
    return steps, offered


def test_drafts_grow_while_they_are_accepted():
    assert len(DraftAligner(TEXT).propose(0, 64)) < 10
    assert decode(TEXT, TEXT)[0] <= len(TEXT) / 64 + 3


@pytest.mark.parametrize(
    ("answer", "lost_steps"),
    [
        ([*TEXT[:1000], 99, *TEXT[1001:]], 4),
        (TEXT[:1000] + MARKUP + TEXT[1000:], len(MARKUP) + 8),
        (TEXT[:1000] + TEXT[1010:], 8),
        (TEXT[1000:] + TEXT[:1000], 20),
    ],
    ids=["a misread letter", "markup", "a word left out", "columns in another order"],
)
def test_the_place_is_found_again(answer, lost_steps):
    assert decode(answer, TEXT)[0] <= decode(TEXT, TEXT)[0] + lost_steps


def test_of_equal_passages_the_nearest_is_taken():
    row = TEXT[:40]
    draft = [token for number in range(40, 60) for token in (*row, number)]
    assert decode([99 if index % 41 == 5 else token for index, token in enumerate(draft)], draft)[0] <= 20 * 4


def test_markup_that_the_draft_lacks_is_learned_from_the_answer():
    answer = [token for start in range(0, 2000, 100) for token in (*TEXT[start : start + 100], *MARKUP)]
    assert decode(answer, TEXT)[0] < decode(TEXT, TEXT)[0] + 20 * len(MARKUP) * 0.75


def test_a_useless_draft_is_soon_not_offered():
    assert decode(list(range(100, 1100)), TEXT)[1] < 50


@given(st.lists(st.integers(0, 3), min_size=1), st.lists(st.integers(0, 4)), st.integers(1, 8))
def test_any_answer_can_be_followed(draft, answer, most):
    aligner = DraftAligner(draft)
    aligner.advance(answer)
    proposed = aligner.propose(0, most)
    assert len(proposed) <= most and set(proposed) <= {*draft, *answer}


@pytest.mark.parametrize("model", [model for model in MODELS.values() if model.write_draft], ids=lambda model: model.id)
def test_a_draft_is_an_answer_that_the_model_s_own_parser_reads(model):
    table = "<table><tr><th>Item</th><th>Price</th></tr><tr><td>Rail</td><td>4 &amp; 5</td></tr></table>"
    contents = [("SectionHeader", "<h1>Title</h1>"), ("Text", "<p>a &lt; b</p>"), ("Table", table), ("Picture", "")]
    blocks = [
        make_block(label, (100, 200 * n, 900, 200 * n + 100), html, 1) for n, (label, html) in enumerate(contents)
    ]
    draft = model.write_draft(Page(number=1, width=1000, height=1000, model="any", blocks=blocks))
    read = model.parse_page(Answer(draft), (0, 0, 1000, 1000))
    assert [(b.label, b.bbox, b.text) for b in read.blocks] == [(b.label, b.bbox, b.text) for b in blocks]


def test_yaml_s_bare_off_is_off():
    assert Settings(**yaml.safe_load("drafts: off")).drafts == "off"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"engine": "embedded"}, "needs `engine: vllm`"),
        ({"engine": "remote", "remote": {"url": "http://127.0.0.1:1"}}, "needs `engine: vllm`"),
        ({"model": "deepseek-ai/DeepSeek-OCR"}, "only Surya and Granite-Docling"),
        ({"vllm": {"speculative_config": {"method": "mtp"}}}, "takes the place of"),
    ],
)
def test_drafts_are_refused_where_they_cannot_work(settings, cause):
    with pytest.raises(ValueError, match=cause):
        model_of(Settings(drafts="ocr", **settings))
