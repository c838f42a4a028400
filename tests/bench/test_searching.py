"""`tune` and `score`, with the tests' service in place of each one that they would start."""

from contextlib import contextmanager

import optuna
import pytest
import yaml

from bench import servers
from bench.load import Load
from bench.score import score
from bench.tune import suggest, tune
from deployments.inference.arguments import vllm_arguments
from deployments.settings import Settings
from tests.conftest import ROOT
from tests.playback import grey_pdf

BASE = servers.read_config(ROOT / "configs/surya-24gb.yaml")


@pytest.fixture
def starts(surya, monkeypatch):
    """The configs that were started. The second fails to."""
    started = []

    @contextmanager
    def start(config):
        started.append(config)
        if len(started) == 2:
            raise servers.FailedStart("out of memory")
        yield surya

    monkeypatch.setattr(servers, "sunray", start)
    return started


@pytest.mark.parametrize("gpus", [0, 1, 8])
def test_every_suggestion_is_a_valid_config_that_fits_the_gpus(gpus):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    tried = [Settings(**suggest(study.ask(), BASE, gpus)["applications"][0]["args"]) for _ in range(60)]
    assert max(settings.gpus for settings in tried) == max(gpus, 1)
    assert any(settings.gpus < 1 for settings in tried) == bool(gpus)
    unchunked = [vllm_arguments(settings) for settings in tried if not settings.vllm["enable_chunked_prefill"]]
    assert {arguments["max_num_batched_tokens"] for arguments in unchunked} == {None}


def test_prefix_caching_is_tried_only_without_speculation():
    def tried(base):
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
        configs = [suggest(study.ask(), base, 1) for _ in range(20)]
        return {config["applications"][0]["args"]["vllm"]["enable_prefix_caching"] for config in configs}

    assert tried(BASE) == {False}
    assert tried(servers.with_args(BASE, {"speculative_config": None})) == {False, True}


def test_tuning_goes_on_past_a_failed_start_and_resumes(starts, script, tmp_path):
    def search(trials, p95_s=600):
        return tune(BASE, Load("", [(grey_pdf(10), 1)], 2), 2, p95_s, trials, 1, tmp_path)

    assert [row["errors"] for row in search(2)] == [{}, {"failed start": 1}]
    rows = search(3)
    best = max(rows, key=lambda row: row["pages_s"])["trial"]
    assert (len(starts), yaml.safe_load((tmp_path / "best.yaml").read_text())) == (3, starts[best])
    search(3, p95_s=1e-6)
    assert not (tmp_path / "best.yaml").exists()


def test_scoring_counts_errors_and_reads_no_finished_page_again(starts, script, tmp_path):
    (file := tmp_path / "book.pdf").write_bytes(grey_pdf(10, 20))
    file.with_suffix(".txt").write_text("grey\r\n10\fgray 20", encoding="utf-8-sig")
    script.reset({20: ValueError("no luck")})
    first, second = score({"a": BASE, "b": BASE}, [file], tmp_path)
    assert (first["cer"], first["errors"], "did not start" in second["errors"]) == (7 / 14, 1, True)

    script.reset()
    [again] = score({"a": BASE}, [file], tmp_path)
    assert (again["cer"], again["errors"], script.greys_asked()) == (1 / 14, 0, [20])
