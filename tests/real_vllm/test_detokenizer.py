"""Our table of tokens against vLLM's own detokenizer, on Granite-Docling's real vocabulary."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vllm import SamplingParams
from vllm.tokenizers import get_tokenizer
from vllm.v1.engine import EngineCoreRequest
from vllm.v1.engine.detokenizer import IncrementalDetokenizer

from deployments.inference.engines.detokenizer import Detokenizer, Vocabulary
from deployments.inference.models.granite import GRANITE_DOCLING

PIECES = [
    "<text>",
    "<loc_12>",
    "</text>",
    "<fcel>",
    " quay",
    "  ",
    "\n",
    " .",
    "n't",
    "Größe",
    "价格",
    "सभी",
    "🙂",
    "\ufffd",
]


@pytest.fixture(scope="module")
def tokenizer():
    return get_tokenizer(GRANITE_DOCLING.id)


@pytest.fixture(scope="module")
def vocabulary(tokenizer):
    return Vocabulary(tokenizer)


def vllm_s_text(tokenizer, ids, skip_special_tokens):
    sampling = SamplingParams(skip_special_tokens=skip_special_tokens)
    request = EngineCoreRequest("one", tokenizer.encode("Read:"), None, sampling, None, 0, None, None, None)
    detokenizer = IncrementalDetokenizer.from_new_request(tokenizer, request)
    detokenizer.update(ids, stop_terminated=True)
    return detokenizer.output_text


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20), st.integers(1, 9), st.booleans())
def test_the_text_is_vllm_s_however_the_tokens_arrive(tokenizer, vocabulary, deltas, step, skip_special_tokens):
    ids = [*tokenizer.encode("".join(deltas) + ".", add_special_tokens=False), tokenizer.eos_token_id]
    detokenizer, text, tokens = Detokenizer(vocabulary, skip_special_tokens), "", []
    for start in range(0, len(ids), step):
        part = ids[start : start + step]
        more_text, more_tokens = detokenizer.add(part, [-0.5] * len(part), drop_last=start + step >= len(ids))
        text, tokens = text + more_text, tokens + more_tokens

    assert text == vllm_s_text(tokenizer, ids, skip_special_tokens)
    assert "".join(token.text for token in tokens[:-1]) == vllm_s_text(tokenizer, ids, False)
    assert len(tokens) == len(ids)
