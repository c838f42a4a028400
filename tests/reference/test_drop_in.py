"""The surya-ocr package, with Sunray for its inference server."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from deployments.inference.models.surya import BLOCK, LAYOUT, PAGE, TABLE
from tests.conftest import ROOT
from tests.playback import div, grey_pdf


def test_its_predictors_return_the_right_blocks(surya, script, tmp_path):
    box = "100 200 900 400"
    answers = {
        PAGE: div("<h1>Whole</h1>", "Section-Header", box),
        LAYOUT: json.dumps([{"label": "Text", "bbox": box, "count": 50}]),
        BLOCK: "<p>Alone</p>",
        TABLE: json.dumps([{"label": "Row", "bbox": "0 0 1000 500"}, {"label": "Col", "bbox": "500 0 1000 1000"}]),
    }
    script.reset({(100, prompt): answer for prompt, answer in answers.items()})
    (tmp_path / "page.pdf").write_bytes(grey_pdf(100, size=(500, 500)))
    command = [ROOT / ".venv-surya/bin/python", Path(__file__).with_name("surya_client.py"), tmp_path / "page.pdf"]
    found = json.loads(subprocess.check_output(command, env=os.environ | {"SURYA_INFERENCE_URL": f"{surya.url}/v1"}))

    place = [50, 100, 450, 200]
    blocks = [(b["label"], b["bbox"], b["html"]) for mode in ("page", "block") for b in found[mode]["blocks"]]
    assert blocks == [("SectionHeader", place, "<h1>Whole</h1>"), ("Text", place, "<p>Alone</p>")]
    assert found["page"]["blocks"][0]["confidence"] == pytest.approx(0.9)
    assert [(block["label"], block["bbox"]) for block in found["layout"]["bboxes"]] == [("Text", place)]
    assert [cell["bbox"] for cell in found["table"]["cells"]] == [[250, 0, 500, 250]]
    assert [asked.text for asked in script.seen("asked") if asked.constrained] == [LAYOUT]
