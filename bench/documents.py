"""Seeded documents whose text is known. No two pages are alike, so no cache can help."""

import io
import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import Path

import pymupdf
from PIL import Image

from deployments.core.raster import Extras
from deployments.core.sizing import Sizing
from deployments.rasterizer.files import open_file

LETTER = (612, 792)
FIRST_SKEW = -0.6  # In degrees, of the first page of a scan.

_VOCABULARY = """
harbour timber salt river council channel market winter merchant warehouse sailor estuary treasury spring autumn
village railway bridge engine quarter ledger invoice cargo lantern compass orchard meadow furnace granite opened
carried measured repaired ordered counted delayed approved northern narrow heavy early second careful the a of and
to in with from by for after before under between while because
"""
_WORDS = _VOCABULARY.split()
_CSS = """* {font-family: serif; font-size: 10.5pt} h1 {font-size: 18pt} table {border-collapse: collapse}
td, th {border: 1px solid; padding: 3px 12px}"""
_EQUATIONS = (
    "f({x}) = a{x}<sup>2</sup> + b{x} + c",
    "{x}<sub>n+1</sub> − {x}<sub>n</sub> ≤ α({y}<sub>n</sub> + 1)<sup>3</sup>",
    "S<sub>n</sub> = {x}<sub>1</sub> + {x}<sub>2</sub> + ... + {x}<sub>n</sub>",
    "|g({x}) − g({y})| &lt; λ|{x} − {y}|",
    "e<sup>{x}+{y}</sup> = e<sup>{x}</sup> e<sup>{y}</sup> ≥ 1 + {x} + {y}",
)


def _sentence(draw: random.Random) -> str:
    return " ".join(draw.choices(_WORDS, k=draw.randint(9, 18))).capitalize() + "."


def _prose(draw: random.Random, paragraphs: int) -> str:
    return "".join(f"<p>{' '.join(_sentence(draw) for _ in range(4))}</p>" for _ in range(paragraphs))


def _table(draw: random.Random) -> str:
    rows = [[draw.choice(_WORDS[:29]), *(f"{draw.uniform(1, 999):.2f}" for _ in range(4))] for _ in range(10)]
    return "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows) + "</table>"


def born_digital(count: int, seed: int = 0, sizes: Sequence[tuple[int, int]] = (LETTER,)) -> bytes:
    """Pages of prose, of two columns and with a table, in turn."""
    draw = random.Random(seed)
    with pymupdf.open() as document:
        for index in range(count):
            width, height = sizes[index % len(sizes)]
            page = document.new_page(width=width, height=height)
            left, right, top, bottom, middle = 0.12 * width, 0.88 * width, 0.17 * height, 0.9 * height, width / 2
            page.insert_htmlbox((left, 0.1 * height, right, top), f"<h1>Report {seed}-{index + 1}</h1>", css=_CSS)
            boxes = [
                [((left, top, right, bottom), _prose(draw, 7))],
                [
                    ((left, top, middle - 10, bottom), _prose(draw, 4)),
                    ((middle + 10, top, right, bottom), _prose(draw, 4)),
                ],
                [((left, top, right, bottom), _prose(draw, 2) + _table(draw) + _prose(draw, 2))],
            ][index % 3]
            for box, html in boxes:
                page.insert_htmlbox(box, html, css=_CSS)
        return document.tobytes(garbage=4, deflate=True, no_new_id=True)


def invoice(seed: int = 0) -> bytes:
    """A page that is one long table."""
    draw, html = random.Random(seed), "<h1>Invoice 2042</h1><table><tr><th>Item<th>Quantity<th>Price<th>Total"
    for good in draw.sample(_WORDS[:29], 24):
        count, price = draw.randint(1, 9), draw.uniform(1, 99)
        html += f"<tr><td>{good.capitalize()}<td>{count}<td>{price:.2f}<td>{count * price:.2f}"
    css = "* {font-family: sans-serif} table {border-collapse: collapse} td, th {border: 1px solid; padding: 4px 14px}"
    return _page(f"{html}</table>", css, (595, 842), (70, 60, 530, 800))


def maths(seed: int = 0) -> bytes:
    """A page of prose with symbols in it, between displayed equations."""
    draw, html = random.Random(seed), "<h1>On the growth of sums</h1>"
    for number, equation in enumerate(_EQUATIONS, 1):
        x, y = draw.sample("uvwxyz", 2)
        html += f"<p>{_sentence(draw)} Let <i>{x}<sub>n</sub></i> be at most <i>{y}</i><sup>2</sup> + {number}. "
        html += f"{_sentence(draw)} For every <i>{y}</i> &gt; 0 it follows that</p>"
        html += f'<p style="text-align: center; margin: 16px"><i>{equation.format(x=x, y=y)}</i></p>'
    return _page(html, _CSS, LETTER, (73, 79, 539, 713))


def figures(count: int) -> bytes:
    """A page that is filled by a table of about so many numbers."""
    draw, columns = random.Random(count), math.isqrt(count) // 2
    rows = count // columns
    with pymupdf.open() as document:
        shape = document.new_page(width=600, height=840).new_shape()
        for row, column in product(range(rows), range(columns)):
            place = 20 + 560 * column / columns, 20 + 800 * row / rows
            shape.insert_text(place, str(draw.randint(100, 999)), fontsize=min(10, 140 / columns))
        shape.commit()
        return document.tobytes(no_new_id=True)


def strip() -> bytes:
    """One line, to warm a model up with."""
    return _page("<p>The ferry leaves the north quay at nine.</p>", _CSS, (400, 100), (20, 20, 380, 90))


def _page(html: str, css: str, size: tuple[int, int], box: tuple[int, int, int, int]) -> bytes:
    with pymupdf.open() as document:
        document.new_page(width=size[0], height=size[1]).insert_htmlbox(box, html, css=css)
        return document.tobytes(garbage=4, deflate=True, no_new_id=True)


def images(pdf: bytes, dpi: int) -> Iterator[Image.Image]:
    with pymupdf.open(stream=pdf) as document:
        for page in document:
            pixmap = page.get_pixmap(dpi=dpi)
            yield Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)


def scanned(pdf: bytes) -> bytes:
    """As an office scanner would make it: grey JPEGs at 300 dpi, a little askew."""
    with pymupdf.open() as document:
        for index, image in enumerate(images(pdf, 300)):
            askew = image.convert("L").rotate(FIRST_SKEW + 0.3 * (index % 5), fillcolor=255)
            askew.point(lambda grey: 30 + grey * 0.84).save(page := io.BytesIO(), "PDF", resolution=300, quality=70)
            document.insert_pdf(pymupdf.open(stream=page.getvalue()))
        return document.tobytes(no_new_id=True)


def lengthened(pdf: bytes, count: int) -> bytes:
    """Its pages over and over, each stamped with its own number."""
    with pymupdf.open(stream=pdf) as source, pymupdf.open() as document:
        for index in range(count):
            page = source[index % len(source)]
            copy = document.new_page(width=page.rect.width, height=page.rect.height)
            copy.show_pdf_page(copy.rect, source, page.number)
            copy.insert_text((20, 20), str(index))
        return document.tobytes()


def padded(pdf: bytes, size: int) -> bytes:
    """With so many bytes more, in a stream that no page uses."""
    with pymupdf.open(stream=pdf) as document:
        document.update_object(padding := document.get_new_xref(), "<<>>")
        document.update_stream(padding, random.Random(0).randbytes(size), compress=False)
        return document.tobytes()


def texts(pdf: bytes) -> list[str]:
    with pymupdf.open(stream=pdf) as document:
        return [page.get_text(flags=0) for page in document]


def write_samples(folder: Path) -> list[Path]:
    """Three born-digital pages and their scans, each file with its truth beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    pdf = born_digital(3)
    for name, data in {"digital": pdf, "scanned": scanned(pdf)}.items():
        (folder / f"{name}.pdf").write_bytes(data)
        (folder / f"{name}.txt").write_text("\f".join(texts(pdf)), encoding="utf-8")
    return sorted(folder.glob("*.pdf"))


def write_calibration(files: Sequence[tuple[bytes, int]], sizing: Sizing, most: int, folder: Path) -> list[Path]:
    """Pages as the model would see them, each with its text layer beside it."""
    opened = (open_file(memoryview(data)) for data, _ in files)
    rasters = (
        file.render(index + 1, sizing, Extras(native_lines=True)) for file in opened for index in range(file.page_count)
    )
    for index, raster in enumerate(islice(rasters, most)):
        raster.pixels.image().save(folder / f"{index}.png")
        (folder / f"{index}.txt").write_text(" ".join(line.text for line in raster.native_lines), encoding="utf-8")
    return sorted(folder.glob("*.png"))
