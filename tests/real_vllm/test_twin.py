"""Surya's settings on a real vLLM, with a twin for its weights. The twin only recites."""

import json
from concurrent.futures import ThreadPoolExecutor

import openai
import psutil
import pytest
from PIL import Image

from bench.twin import RECITAL, build_twin
from deployments.inference import self_test
from tests import samples
from tests.service import chat, dashboard_metrics, image, outcome, wait_until

PNG = samples.saved(samples.scan(samples.pdf("A page")))


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return str(build_twin(tmp_path_factory.mktemp("twin"), RECITAL))


@pytest.fixture(scope="module")
def twin(cluster, shipped, weights):
    config, application = shipped("surya-24gb.yaml")
    application["runtime_env"] = shipped("granite-cpu.yaml")[1]["runtime_env"]
    application["args"]["gpus_per_replica"] = 0
    application["args"]["vllm"] |= {"model": weights, "enforce_eager": True}  # A CPU has no CUDA graphs.
    application["args"] |= {"page_timeout_s": 30, "pages_in_flight": 8, "self_test": "warn"}
    with cluster.deploying(config) as service:
        application = outcome()
        assert application.status == "RUNNING", application.message
        yield service


def batches(cluster):
    """By replica: how many prompts `@serve.batch` has taken, and in how many batches."""
    samples = cluster.samples()
    prompts, counts = (
        {sample.labels["replica"]: sample.value for sample in samples[f"ray_sunray_batch_size_{part}"]}
        for part in ("sum", "count")
    )
    return {replica: (prompts[replica], counts[replica]) for replica in prompts}


def test_concurrent_requests_share_batches(cluster, twin, weights):
    earlier = batches(cluster)
    files = [samples.pdf(f"Request {number}") for number in range(16)]
    with ThreadPoolExecutor(len(files)) as pool:
        pages = [page for [page] in pool.map(twin.pages, files)]
    assert [(page["model"], page["markdown"]) for page in pages] == [(weights, RECITAL)] * 16
    assert all(0 < block["confidence"] < 1 for page in pages for block in page["blocks"])

    [count] = wait_until(
        lambda: [n for key, (sent, n) in batches(cluster).items() if sent == 16 and key not in earlier], 40
    )
    print(f"16 requests went in {count:.0f} batches")
    assert count < 16


def test_weights_that_cannot_read_fail_the_self_test(twin):
    assert twin.http.get("/health").json()["self_test"] == "failed"
    assert self_test.FAILED.message in twin.pages(samples.pdf("A page"))[0]["warnings"]


def test_the_dashboard_s_vllm_metrics_are_exported(cluster, twin):
    twin.pages(samples.pdf("Counted"))
    wanted = {name for name in dashboard_metrics() if name.startswith("ray_vllm")}
    assert len(wanted) >= 4
    wait_until(lambda: wanted <= set(cluster.samples()), seconds=40)


def test_a_full_page_fits_surya_s_limits(twin):
    [page] = twin.pages(samples.pdf("A poster", size=(2400, 3400)))
    assert page["error"] is None


def test_the_layout_schema_constrains_the_answer(twin):
    [page] = twin.pages(samples.pdf("Layout"), mode="layout")
    assert page["error"] is None
    assert not any("no usable box" in warning for warning in page["warnings"])


def test_tokens_are_streamed_as_they_are_written(twin, weights):
    options = {"stream_options": {"include_usage": True}, "logprobs": True, "top_logprobs": 2}
    *chunks, last = chat(twin, weights, image(PNG), "Read.", stream=True, **options)
    texts = [chunk.choices[0].delta.content for chunk in chunks]
    tokens = [token for chunk in chunks for token in chunk.choices[0].logprobs.content]

    assert ("".join(texts), chunks[-1].choices[0].finish_reason) == (RECITAL, "stop")
    assert len(texts) > len(RECITAL) / 4
    assert [token.token for token in tokens] == [*RECITAL, "<|im_end|>"]
    assert all(len(token.top_logprobs) == 2 and token.top_logprobs[0].token == token.token for token in tokens)
    assert (last.usage.completion_tokens, last.usage.prompt_tokens > 100) == (len(tokens), True)


@pytest.mark.parametrize(
    ("options", "text", "finish"), [({"max_tokens": 5}, "abcde", "length"), ({"stop": ["de"]}, "abc", "stop")]
)
def test_the_caller_ends_the_answer(twin, weights, options, text, finish):
    [choice] = chat(twin, weights, "No image.", **options).choices
    assert (choice.message.content, choice.finish_reason) == (text, finish)


def constrained(schema):
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}}


def test_a_response_format_constrains_the_answer(twin, weights):
    [choice] = chat(twin, weights, image(PNG), "Read.", **constrained({"enum": ["yes", "no"]})).choices
    assert json.loads(choice.message.content) in ("yes", "no")


@pytest.mark.parametrize(
    ("parts", "options"),
    [
        (["Read."], constrained({"type": "nonsense"})),
        (["x" * 20_000], {}),
        ([image(samples.saved(Image.new("L", (3000, 2)))), "Read."], {}),
    ],
    ids=["a bad schema", "too long", "a thread of an image"],
)
def test_what_vllm_refuses_is_the_caller_s_fault(twin, weights, parts, options):
    with pytest.raises(openai.BadRequestError):
        chat(twin, weights, *parts, **options)


@pytest.mark.parametrize("options", [{"stop": [""]}, {"top_p": 0, "temperature": 1}], ids=["an empty stop", "top_p 0"])
def test_what_openai_allows_and_vllm_would_refuse_is_answered(twin, weights, options):
    def answer(**options):
        return chat(twin, weights, "Read.", max_tokens=8, **options).choices[0].message.content

    assert answer(**options) == answer(temperature=0) != ""


def engine_cores():
    """The live ones. vLLM kills a core that is slow to end, and does not reap it."""
    processes = psutil.Process().children(recursive=True)
    return [process for process in processes if "EngineCor" in process.name() and process.status() != "zombie"]


def test_hanging_up_stops_the_work_in_vllm(twin, weights):
    [core] = engine_cores()
    with chat(twin, weights, "Go on.", stream=True, extra_body={"ignore_eos": True}) as stream:
        next(stream)
        wait_until(lambda: core.cpu_percent(0.5) > 30, seconds=20)
    wait_until(lambda: core.cpu_percent(2) < 5, seconds=20)


@pytest.mark.parametrize("fault", [psutil.Process.kill, psutil.Process.suspend], ids=["killed", "frozen"])
def test_no_page_is_lost_with_the_engine_core_and_no_process_is_left(twin, fault):
    [core] = engine_cores()
    doomed = [core.parent(), *core.parent().children(recursive=True)]
    data = samples.pdf(*(f"Page {number}" for number in range(30)))
    with twin.http.stream("POST", "/v1/read?format=ndjson", content=data) as response:
        lines = response.iter_lines()
        first = next(lines)
        fault(core)
        wait_until(lambda: twin.health() == 503)
        pages = [json.loads(line) for line in (first, *lines)]

    assert [(page["number"], page["markdown"]) for page in pages] == [(n, RECITAL) for n in range(1, 31)]
    assert twin.health() == 200
    assert [process for process in doomed if process.is_running() and process.status() != "zombie"] == []
