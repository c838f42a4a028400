import asyncio

import pytest

from bench.load import Load
from tests.playback import grey_pdf


def run(service, schema, files, **pace):
    load = Load(service.url, files, 4, schema, model="datalab-to/surya-ocr-2" if schema == "openai" else "sunray")
    return asyncio.run(load.run(**pace))


@pytest.mark.parametrize("schema", ["sunray", "openai", "deepseek", "legacy"])
def test_a_failed_page_or_a_refusal_is_an_error_in_every_schema(surya, script, schema):
    script.reset({20: ValueError("no luck")})
    result = run(surya, schema, [(grey_pdf(10), 1), (grey_pdf(10), 1), (grey_pdf(20), 1), (b"words", 1)], concurrency=2)

    assert sum(result["errors"].values()) == 2
    assert result["pages_s"] > 0
    assert 0 < result["first_token_p50_s"] <= result["p50_s"] <= result["p95_s"] <= result["p99_s"]
    assert bool(result["tokens_s"]) == (schema == "openai")


def test_a_rate_sends_every_request(surya, script):
    assert run(surya, "sunray", [(grey_pdf(grey), 1) for grey in (10, 20, 30, 40)], rate=50)["errors"] == {}
    assert sorted(script.greys_asked()) == [10, 20, 30, 40]
