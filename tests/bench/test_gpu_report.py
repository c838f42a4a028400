"""The report of `make test-gpu`, with the tests' service in place of each Sunray that it would start."""

from contextlib import contextmanager

import pytest
import yaml

from bench import documents, servers
from bench.gpu import measure
from tests import answers
from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def test_the_report_holds_what_was_measured_and_what_did_not_start(surya, script, monkeypatch, tmp_path):
    @contextmanager
    def sunray(_):
        yield surya

    def vllm_serve(*_):
        assert "UNFINISHED" in (tmp_path / "gpu.md").read_text()
        raise servers.FailedStart("CUDA error: out of memory")

    monkeypatch.setattr(servers, "sunray", sunray)
    monkeypatch.setattr(servers, "vllm_serve", vllm_serve)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    [truth] = documents.texts(documents.born_digital(1))
    script.reset(dict.fromkeys(range(256), answers.surya(truth, (100, 90, 900, 900))))

    config = servers.with_args(servers.read_config(ROOT / "configs/surya-24gb.yaml"), {"hf_token": "hf_private"})
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))

    report = measure(tmp_path / "config.yaml", 1, tmp_path / "gpu.md")

    rates = {(row["reader"], row["pages"]): row["cer"] for row in report.rows}
    for way in "multi-token prediction", "no speculation", "drafts from the text layer":
        assert rates[f"Sunray, {way}", "1 born digital"] == 0
        assert rates[f"Sunray, {way}", "1 scanned"] > 0.5  # It is another page.
    written = (tmp_path / "gpu.md").read_text()
    assert not report.passed
    assert "hf_private" not in written
    assert written.count("CUDA error: out of memory") == 2
    assert all(part in written for part in ("FAILED", "## sunray doctor", "Python.h", "pages_s"))
