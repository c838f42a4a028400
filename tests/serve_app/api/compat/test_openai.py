"""OpenAI's API, through its own SDK."""

import base64
import math

import openai
import pytest

from deployments.core.chat import Message
from deployments.inference.engines.engine import Answer
from tests import samples
from tests.playback import PAUSE, div, grey_pdf
from tests.service import chat, client, image, wait_until

SURYA = "datalab-to/surya-ocr-2"
PNG = samples.saved(samples.scan(grey_pdf(10), dpi=100))


def text_of(chunks):
    return "".join(chunk.choices[0].delta.content for chunk in chunks if chunk.choices)


def file(data):
    return {"type": "file", "file": {"filename": "請求書.pdf", "file_data": samples.data_url(data, "application/pdf")}}


def test_the_served_model_is_listed_first(surya, embedded):
    assert [model.id for model in client(surya).models.list()] == [SURYA, "sunray"]
    assert [model.id for model in client(embedded).models.list()] == ["sunray"]
    assert client(surya).models.retrieve(SURYA).id == SURYA


def test_the_model_itself_gets_the_caller_s_prompt_and_gives_its_bare_answer(surya, script):
    script.reset({10: Answer("<b>raw", cut_off=True)})
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [image(PNG), {"type": "text", "text": "Read."}]},
    ]
    sampling = {"temperature": 0.4, "top_p": 0.95, "max_tokens": 50, "stop": ("END",), "seed": 3}
    reply = client(surya).chat.completions.create(model=SURYA, messages=messages, **sampling)

    [choice] = reply.choices
    assert (reply.model, choice.message.content, choice.finish_reason, choice.logprobs) == (
        SURYA,
        "<b>raw",
        "length",
        None,
    )
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens, reply.usage.total_tokens) == (7, 6, 13)
    [asked] = script.seen("asked")
    assert asked.prompt.messages == (Message("system", ("Be brief.",)), Message("user", (None, "Read.")))
    assert asked.prompt.sampling.model_dump(include=set(sampling)) == sampling
    assert (asked.size, script.seen("batches")) == ((200, 200), [[10]])


def test_logprobs_and_a_response_format(surya, script):
    script.reset({10: "{}"})
    schema = {"type": "json_schema", "json_schema": {"name": "empty", "schema": {"type": "object"}}}
    [choice] = chat(surya, SURYA, image(PNG), "Read.", logprobs=True, top_logprobs=2, response_format=schema).choices

    first, second = choice.logprobs.content
    assert (first.token, second.token, first.bytes, first.logprob) == ("{", "}", [123], math.log(0.9))
    assert [other.token for other in first.top_logprobs] == ["{", "?"]
    assert script.seen("asked")[0].prompt.json_schema == '{"type": "object"}'


@pytest.mark.ray
def test_tokens_are_streamed_while_more_are_being_written(surya, script):
    script.reset({10: f"Dear{PAUSE} Sir"}, held=["pause"])
    stream = chat(surya, SURYA, image(PNG), "Read.", stream=True, stream_options={"include_usage": True})
    first = next(stream).choices[0].delta
    assert (first.role, first.content) == ("assistant", "Dear")
    script.release()
    *chunks, last = stream
    assert (text_of(chunks), chunks[-1].choices[0].finish_reason) == (" Sir", "stop")
    assert (last.choices, last.usage.completion_tokens) == ([], 8)


@pytest.mark.ray
def test_closing_a_stream_aborts_its_answer(surya, script):
    script.reset({10: f"Dear{PAUSE} Sir"}, held=["pause"])
    with chat(surya, SURYA, image(PNG), "Read.", stream=True) as stream:
        next(stream)
    wait_until(lambda: script.seen("aborted") == [10])


def test_sunray_returns_every_image_and_pdf_as_markdown(surya, script):
    script.reset({10: div("<h1>Cover</h1>"), 30: ValueError("no luck")})
    parts = ["Read these.", image(PNG), file(grey_pdf(20, 30, 40))]
    expected = "# Cover\n\ngrey 20\n\n> Page 2 could not be read: no luck\n\ngrey 40"
    assert chat(surya, "sunray", *parts).choices[0].message.content == expected
    assert text_of(chat(surya, "sunray", *parts, stream=True)) == expected


def test_sunray_streams_a_page_while_the_next_is_being_read(surya, script):
    script.reset(held=[20])
    stream = chat(surya, "sunray", file(grey_pdf(10, 20)), stream=True)
    assert text_of([next(stream)]) == "grey 10"
    script.release()
    assert text_of(stream) == "\n\ngrey 20"


@pytest.mark.parametrize("encode", [base64.encodebytes, lambda data: base64.urlsafe_b64encode(data).rstrip(b"=")])
def test_base64_may_be_written_in_any_usual_way(surya, script, encode):
    part = {"type": "file", "file": {"file_data": encode(PNG + bytes(2**21)).decode().replace("\n", "\r\n")}}
    assert chat(surya, "sunray", part).choices[0].message.content == "grey 10"


def test_the_example_in_the_docs_works(embedded):
    body = embedded.http.get("/openapi.json").json()["paths"]["/v1/chat/completions"]["post"]["requestBody"]
    [example] = body["content"]["application/json"]["schema"]["examples"]
    assert "Hello" in client(embedded).chat.completions.create(**example).choices[0].message.content


ERRORS = {
    "unknown model": ("gpt-4o", [image(PNG)], {}, openai.NotFoundError, "model_not_found"),
    "no file": ("sunray", ["Hello"], {}, openai.BadRequestError, "invalid_request"),
    "not an image": ("sunray", [image(b"words")], {}, openai.BadRequestError, "unknown_format"),
    "two pages for the model": (SURYA, [file(grey_pdf(10, 20))], {}, openai.BadRequestError, "invalid_request"),
    "logprobs of the pipeline": (
        "sunray",
        [image(PNG)],
        {"logprobs": True},
        openai.BadRequestError,
        "unsupported_option",
    ),
    "several choices": (SURYA, [image(PNG)], {"n": 2}, openai.BadRequestError, "invalid_request"),
    "too hot": (SURYA, [image(PNG)], {"temperature": 9}, openai.BadRequestError, "invalid_request"),
    "refused by the engine": (SURYA, [file(grey_pdf(50))], {}, openai.BadRequestError, "invalid_request"),
    "the engine fails": (SURYA, [file(grey_pdf(60))], {}, openai.InternalServerError, "engine_failed"),
    "every page fails": ("sunray", [file(grey_pdf(60, 60))], {}, openai.InternalServerError, "engine_failed"),
}


@pytest.mark.parametrize(("model", "parts", "options", "kind", "code"), ERRORS.values(), ids=ERRORS)
@pytest.mark.parametrize("stream", [False, True])
def test_errors_are_the_sdk_s_own(surya, script, stream, model, parts, options, kind, code):
    script.reset({60: ValueError("no luck")}, unpreparable=[50])
    with pytest.raises(kind) as raised:
        chat(surya, model, *parts, stream=stream, **options)
    assert raised.value.code == code
