"""Given the same page and the same answers, we ask what surya-ocr 0.22.1 asks and find the blocks that it finds."""

import asyncio
import json
import random
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from deployments.core.geometry import widen
from deployments.core.labels import LABELS
from deployments.inference import prompting
from deployments.inference.engines.engine import Answer
from deployments.inference.models.surya import BLOCK, LAYOUT, PAGE, SURYA, TABLE
from deployments.options import Options
from deployments.rasterizer.files import open_file
from tests import samples
from tests.conftest import ROOT
from tests.playback import div
from tests.rendering import sanitize

BOXES = {label: f"{7 * n} {50 * n + 3} {1000 - 31 * n} {51 * n + 29}" for n, label in enumerate(LABELS)}
CONTENT = '<p>If <math>a &lt; b</math>, <b>stop</b>.</p><div data-bbox="1 2 3 4"><input type="checkbox" checked/></div>'
ANSWERS = {
    PAGE: "```html\n" + "\n".join(div(CONTENT, label, box) for label, box in BOXES.items()) + "\n```",
    LAYOUT: json.dumps([{"label": k, "bbox": box, "count": n**3 * 2} for n, (k, box) in enumerate(BOXES.items())]),
    BLOCK: f"```html\n{CONTENT}\n```",
    TABLE: json.dumps(
        [{"label": "Row", "bbox": f"3 {y} 990 {y + 301}"} for y in (10, 333, 650)]
        + [{"label": "Col", "bbox": f"{x} 12 {x + 470} 940"} for x in (0, 505)]
    ),
}


def theirs(function, *cases):
    command = [ROOT / ".venv-surya/bin/python", Path(__file__).with_name("surya_ocr.py")]
    run = subprocess.run(command, input=json.dumps([function, cases]), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(run.stdout)


def ours(pdf, answers, **options):
    requests = []

    async def ask(prompt):
        schema = prompt.json_schema and json.loads(prompt.json_schema)
        [(_, (_, text))], sampling = prompt.messages, prompt.sampling
        requests.append([text, list(prompt.pixels.size), sampling.max_tokens, sampling.temperature, schema])
        return Answer(answers[text])

    raster = open_file(memoryview(Path(pdf).read_bytes())).render(1, SURYA.sizing)
    return asyncio.run(prompting.read(SURYA, raster, Options(**options), ask)).page(raster, SURYA.id), requests


def in_any_order(requests):
    for *_, schema in requests:
        if schema:
            schema["items"]["properties"]["label"]["enum"].sort()
    return sorted(requests, key=lambda request: request[:3])


@pytest.fixture(scope="module")
def pdfs(tmp_path_factory):
    """Letter, A4 and a receipt, with ink all over: surya-ocr drops blocks that lie on blank paper."""
    folder = tmp_path_factory.mktemp("pages")
    for name, size in {"letter": (612, 792), "a4": (595, 842), "receipt": (226, 1100)}.items():
        noise = Image.frombytes("L", size, random.Random(0).randbytes(size[0] * size[1]))
        (folder / f"{name}.pdf").write_bytes(samples.saved(noise, "PDF"))
    return sorted(map(str, folder.iterdir()))


def assert_agreement(cases):
    for case, expected in zip(cases, theirs("read", *cases), strict=True):
        page, requests = ours(**case)
        assert page.blocks
        assert [page.width, page.height] == expected["size"]
        assert in_any_order(requests) == in_any_order(expected["requests"])
        assert [(block.label, block.bbox, block.html) for block in page.blocks] == [
            (label, pytest.approx(bbox, abs=1), sanitize(html)) for label, bbox, html in expected["blocks"]
        ]


def test_prompts_image_sizes_and_blocks_agree_in_both_modes(pdfs):
    assert_agreement([{"pdf": pdf, "mode": mode, "answers": ANSWERS} for pdf in pdfs for mode in ("page", "block")])


def test_real_answers_give_the_same_blocks(pdfs, model_outputs):
    real = {("page", PAGE): ["surya2/page_*", "chandra/*"], ("block", LAYOUT): ["surya2/layout_*"]}
    assert_agreement(
        [
            {"pdf": pdfs[0], "mode": mode, "answers": ANSWERS | {prompt: path.read_text()}}
            for (mode, prompt), patterns in real.items()
            for pattern in patterns
            for path in model_outputs.glob(pattern)
        ]
    )


def test_table_geometry_agrees(pdfs):
    page, requests = ours(pdfs[0], ANSWERS, table_geometry=True)
    [table] = [block for block in page.blocks if block.table]
    crop = widen(table.bbox, 4)
    [expected] = theirs("read", {"pdf": pdfs[0], "mode": None, "answers": ANSWERS, "table_crop": crop})

    assert requests[1:] == expected["requests"]
    assert len(table.table.cells) == 6
    assert [(cell.row, cell.column, cell.bbox) for cell in table.table.cells] == [
        (row, column, pytest.approx([edge + crop[index % 2] for index, edge in enumerate(bbox)], abs=1))
        for row, column, bbox in expected["cells"]
    ]


def test_images_of_every_shape_are_sized_alike():
    generator = random.Random(0)
    sizes = [[round(2 ** generator.uniform(0, 12.5)) for _ in range(2)] for _ in range(300)]
    sizes += [[generator.randint(2000, 5000) for _ in range(2)] for _ in range(100)]
    assert [[list(SURYA.sizing.fit(size)) for size in sizes]] == theirs("fit", {"sizes": sizes})
