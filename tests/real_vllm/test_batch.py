"""`sunray batch` on a real vLLM, under LightOnOCR-3's settings. A twin recites an answer in that model's form."""

import shutil

import ray
import yaml

from bench.twin import build_twin
from tests import answers, samples
from tests.serve_app.batch.archives import fill, rows
from tests.service import sunray

WORDS = "The ferry leaves at nine"


def test_an_archive_is_read_with_lighton_s_prompt_and_parser(cluster, shipped, tmp_path):
    weights = build_twin(tmp_path / "twin", answers.lighton(f"# {WORDS}", (50, 290, 700, 450), "title").strip())
    config, application = shipped("lighton-ocr-3.yaml")
    application["runtime_env"] = shipped("granite-cpu.yaml")[1]["runtime_env"]
    # Beside a Qwen's config, transformers would put Qwen's own decoder in place of the twin's.
    tokenizer = shutil.copytree(weights, tmp_path / "tokenizer", ignore=shutil.ignore_patterns("config.json"))
    vllm = {"model": str(weights), "tokenizer": str(tokenizer), "enforce_eager": True}
    application["args"] |= {"gpus_per_replica": 0, "self_test": "off", "vllm": vllm}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    source, out = (
        fill(tmp_path / "in", {f"{count}.pdf": samples.pdf(*[WORDS] * count) for count in (1, 2, 3)}),
        tmp_path / "out",
    )

    address = ray.get_runtime_context().gcs_address
    run = sunray("batch", source, "-o", out, "--config", tmp_path / "config.yaml", "--address", address)
    assert run.returncode == 0, run.stderr
    assert {name: ([block["text"] for block in row["blocks"]], row["warnings"]) for name, row in rows(out).items()} == {
        f"{count}.pdf": ([WORDS] * count, []) for count in (1, 2, 3)
    }
