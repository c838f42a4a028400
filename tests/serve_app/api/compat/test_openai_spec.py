"""What OpenAI's specification requires of our answers, and allows in a request."""

import json

import openai
import pytest
from openai.types import ErrorObject, Model
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from deployments.core.chat import Message
from tests import samples
from tests.playback import grey_pdf
from tests.service import chat, client, image

SURYA = "datalab-to/surya-ocr-2"
PAGE = image(samples.saved(samples.scan(grey_pdf(10), dpi=100)))
QUESTION = {"role": "user", "content": [PAGE, {"type": "text", "text": "Read."}]}
ASKED = [{"model": "sunray"}, {"model": SURYA, "logprobs": True, "top_logprobs": 2}]


def assert_is_a(kind, body):
    """The SDK's own parsing checks nothing, and its types let a required field be missing if it may be null."""
    kind.model_validate(body, strict=True, extra="forbid")


def answer(service, **request):
    return service.http.post("/v1/chat/completions", json={"messages": [QUESTION]} | request)


def assert_has_its_fields(choice):
    assert set(choice) >= {"index", "finish_reason", "logprobs"}
    if logprobs := choice["logprobs"]:
        assert set(logprobs) == {"content", "refusal"}
        assert all(set(token) == {"token", "logprob", "bytes", "top_logprobs"} for token in logprobs["content"])


@pytest.mark.parametrize("asked", ASKED)
def test_a_whole_answer_has_every_required_field(surya, script, asked):
    assert_is_a(ChatCompletion, body := answer(surya, **asked).json())
    [choice] = body["choices"]
    assert_has_its_fields(choice)
    assert set(choice["message"]) == {"role", "content", "refusal"}


@pytest.mark.parametrize("asked", ASKED)
def test_so_has_every_chunk_of_a_stream(surya, script, asked):
    *events, done = answer(surya, **asked, stream=True, stream_options={"include_usage": True}).text.split("\n\n")[:-1]
    *chunks, last = (json.loads(event.removeprefix("data: ")) for event in events)
    for chunk in chunks:
        assert_is_a(ChatCompletionChunk, chunk)
        assert_has_its_fields(*chunk["choices"])
        assert chunk["usage"] is None
    assert_is_a(ChatCompletionChunk, last)
    assert (last["choices"], bool(last["usage"]), done) == ([], True, "data: [DONE]")


def test_so_have_an_error_and_a_model(surya):
    assert_is_a(ErrorObject, error := answer(surya, model="gpt-4o").json()["error"])
    assert set(error) == {"type", "message", "param", "code"}
    for model in surya.http.get("/v1/models").json()["data"]:
        Model.model_validate(model, strict=True)  # The specification allows more fields.


def test_what_vllm_would_refuse_is_put_in_its_terms(surya, script):
    no_schema = {"type": "json_schema", "json_schema": {"name": "anything"}}
    chat(surya, SURYA, PAGE, "Read.", top_p=0, temperature=1, stop=["", "END"], response_format=no_schema)
    chat(surya, SURYA, PAGE, "Read.", stop="")
    first, second = (asked.prompt for asked in script.seen("asked"))
    assert (first.sampling.temperature, first.sampling.top_p, first.sampling.stop) == (0, None, ("END",))
    assert (first.json_schema, second.sampling.stop) == ('{"type": "object"}', None)


def test_an_assistant_s_message_may_have_no_content_or_a_refusal(surya, script):
    earlier = [{"content": None}, {}, {"refusal": "No."}, {"content": [{"type": "refusal", "refusal": "Never."}]}]
    messages = [*({"role": "assistant"} | fields for fields in earlier), QUESTION]
    client(surya).chat.completions.create(model=SURYA, messages=messages)
    [asked] = script.seen("asked")
    assert asked.prompt.messages[:-1] == tuple(Message("assistant", (text,)) for text in ("", "", "No.", "Never."))
    assert answer(surya, model=SURYA, messages=[{"role": "user", "content": None}]).status_code == 400


def test_a_tool_s_message_is_passed_over_by_the_pipeline_and_refused_by_the_model(surya, script):
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    messages = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Found."},
        QUESTION,
    ]
    create = client(surya).chat.completions.create
    assert create(model="sunray", messages=messages).choices[0].message.content == "grey 10"
    with pytest.raises(openai.BadRequestError, match="calls no tools"):
        create(model=SURYA, messages=messages)
