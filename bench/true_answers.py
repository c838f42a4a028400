"""What a faultless model would read on born-digital pages: their own text, as the embedded reader lays it out."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pymupdf

from bench import documents
from bench.engines import ANSWERS
from deployments.core.geometry import place
from deployments.core.raster import Extras, Raster
from deployments.embedded.info import PP_OCR
from deployments.inference.models.surya import SURYA
from deployments.options import Options
from deployments.rasterizer.files import open_file
from deployments.results import Page

PUBLIC = Path(__file__).parents[2] / "shared/benchmarks"  # They are not ours to ship, so most checkouts lack them.
_FEWEST_LINES = 5  # A page with fewer is a cover, or a scan.


class KnownPage(NamedTuple):
    pdf: bytes  # Of this page alone.
    reading: Page

    def on(self, raster: Raster) -> Page:
        """Its reading, measured on another drawing of it."""
        size = self.reading.width, self.reading.height
        blocks = [block.replace(bbox=place(block.bbox, size, raster.frame)) for block in self.reading.blocks]
        return self.reading.replace(blocks=blocks, width=raster.size[0], height=raster.size[1])


def sample_files() -> tuple[list[bytes], str]:
    """And what they are."""
    if paths := [path for kind in ("tables", "headings", "markdown") for path in sorted(PUBLIC.glob(f"{kind}/*.pdf"))]:
        return [path.read_bytes() for path in paths], "public pages"
    return [documents.born_digital(3, seed) for seed in range(10)], "made-up pages"


def known_pages(files: list[bytes]) -> Iterator[KnownPage]:
    """The first and the middle page of each."""
    for data in files:
        with pymupdf.open(stream=data) as source:
            for index in sorted({0, len(source) // 2}):
                with pymupdf.open() as alone:
                    alone.insert_pdf(source, from_page=index, to_page=index)
                    pdf = alone.tobytes()
                yield from (KnownPage(pdf, page) for page in readings(pdf))


def readings(pdf: bytes) -> Iterator[Page]:
    from deployments.embedded.blocks import lay_out  # It loads a model.

    file = open_file(memoryview(pdf))
    for number in range(1, file.page_count + 1):
        raster = file.render(number, PP_OCR.sizing, Extras(native_lines=True))
        if len(raster.native_lines) >= _FEWEST_LINES:
            yield lay_out(raster, raster.native_lines, Options())[0].page(raster, SURYA.id)


def drawn(pdf: bytes) -> Raster:
    return open_file(memoryview(pdf)).render(1, SURYA.sizing, Extras(words=True))


@contextmanager
def given_to_engines(digital: bytes, *copies: bytes) -> Iterator[None]:
    """For `bench.engines.Truthful`, in services that start within. The copies have the same pages, perhaps scanned."""
    assert SURYA.write_draft
    truth, answers = {page.number: SURYA.write_draft(page) for page in readings(digital)}, dict[int, str]()
    for file in (open_file(memoryview(pdf)) for pdf in (digital, *copies)):
        answers |= {hash(file.render(number, SURYA.sizing).pixels): answer for number, answer in truth.items()}
    with tempfile.NamedTemporaryFile("w") as held, patch.dict(os.environ, {ANSWERS: held.name}):
        Path(held.name).write_text(json.dumps(answers))
        yield
