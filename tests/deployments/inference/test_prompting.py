import asyncio
from unittest.mock import ANY

import pytest

from deployments.inference import prompting
from deployments.inference.engines.engine import Answer
from deployments.inference.models.catalog import MODELS
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.options import Options
from deployments.rasterizer.files import open_file
from tests import answers, samples
from tests.playback import div


def test_a_model_with_no_layout_prompt_is_shown_the_inked_parts_of_a_page_that_it_loops_on():
    data = samples.laid_out(((72, 72, 540, 120), "The first part"), ((72, 400, 540, 450), "The second part"))
    raster = open_file(memoryview(data)).render(1, GRANITE_DOCLING.sizing)

    async def ask(prompt):
        return Answer(answers.granite("A part", (0, 0, 1000, 1000)), looped=prompt.pixels == raster.pixels)

    reading = asyncio.run(prompting.read(GRANITE_DOCLING, raster, Options(), ask))
    assert [(block.text, block.bbox[1] // 100) for block in reading.blocks] == [("A part", 1), ("A part", 7)]
    assert reading.notices == [prompting.IN_BLOCKS]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("datalab-to/surya-ocr-2", div("<table></table>", "Table")),
        ("deepseek-ai/DeepSeek-OCR", answers.deepseek("", (10, 20, 300, 400), "table")),
        ("ibm-granite/granite-docling-258M", "<doctag><otsl><loc_60><loc_93><loc_283><loc_354></otsl>\n</doctag>"),
    ],
)
def test_a_table_that_is_found_but_left_empty_is_a_warning(name, written):
    raster = open_file(memoryview(samples.INVOICE.read_bytes())).render(1, MODELS[name].sizing)

    async def ask(prompt):
        return Answer(written)

    assert asyncio.run(prompting.read(MODELS[name], raster, Options(), ask)).notices == [
        prompting.EMPTY_TABLE.replace(bbox=ANY)
    ]
