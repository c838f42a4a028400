import io
import math

import numpy as np
import pillow_heif
import pymupdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from deployments.core.sizing import Sizing
from deployments.errors import Refusal
from deployments.inference.models.surya import SURYA
from deployments.rasterizer.files import open_file
from tests import samples

AS_IT_IS = Sizing(dpi=72, min_pixels=1, max_pixels=10**7)
PDF = samples.pdf("Harbour dues")
PAGE = samples.scan(PDF, dpi=72)
GREY = PAGE.convert("L")


def render(data, number=1, sizing=AS_IT_IS):
    return open_file(memoryview(data)).render(number, sizing)


def exif_turned():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return samples.saved(PAGE.rotate(90, expand=True), "JPEG", exif=exif, quality=95)


def ink_on_nothing():
    image = Image.new("RGBA", PAGE.size, "black")
    image.putalpha(ImageOps.invert(GREY))
    return samples.saved(image)


def turned_back():
    with pymupdf.open() as document:
        page = document.new_page(width=150, height=300)
        page.insert_image(page.rect, stream=samples.saved(PAGE.rotate(90, expand=True)))
        page.set_rotation(90)
        return document.tobytes()


def cropped():
    with pymupdf.open() as document:
        page = document.new_page(width=600, height=600)
        page.insert_text((120, 160), "Harbour dues", fontsize=14)
        page.insert_text((120, 60), "Printer's marks")
        page.set_cropbox((100, 100, 400, 250))
        return document.tobytes()


def heic():
    file = io.BytesIO()
    pillow_heif.from_pillow(PAGE).save(file, quality=90)
    return file.getvalue()


SAVED = {
    "PDF": PDF,
    "PDF after junk": b"HTTP/1.1 200 OK\r\n\r\n" + PDF,
    "PDF with an owner's password": samples.pdf("Harbour dues", encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="x"),
    **{kind: samples.saved(PAGE, kind, quality=95) for kind in ("PNG", "JPEG", "WEBP", "GIF", "BMP")},
    "PDF after much junk": b"Received: by a mail server\r\n" * 500 + PDF,
    "PDF turned by /Rotate": turned_back(),
    "PDF with a CropBox": cropped(),
    "PDF of JPEG 2000": samples.image_pdf(samples.saved(PAGE, "JPEG2000"), PAGE.size),
    "AVIF": samples.saved(PAGE, "AVIF", quality=95),
    "HEIF": heic(),
    "palette": samples.saved(GREY.convert("P")),
    "TIFF": samples.saved(PAGE, "TIFF"),
    "CMYK": samples.saved(PAGE.convert("CMYK"), "JPEG", quality=95),
    "16-bit": samples.saved(Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)),
    "transparent": ink_on_nothing(),
    "EXIF orientation": exif_turned(),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_page_looks_the_same_however_it_was_saved(data):
    raster = render(data)
    assert (raster.size, raster.notices) == (PAGE.size, ())
    assert np.abs(raster.pixels.array.astype(int) - np.asarray(PAGE)).max() < 40


def test_the_pages_of_a_tiff_may_differ_in_size_and_be_drawn_in_any_order():
    frames = [Image.new("L", (100 + grey, 100), grey) for grey in (10, 20, 30)]
    file = open_file(memoryview(samples.saved(frames[0], "TIFF", save_all=True, append_images=frames[1:])))
    rasters = [file.render(number, AS_IT_IS) for number in (3, 1, 2)]
    assert file.page_count == 3
    assert [(raster.size[0], raster.pixels.array[0, 0, 0]) for raster in rasters] == [(130, 30), (110, 10), (120, 20)]


@pytest.mark.parametrize("points", [(612, 792), (595.28, 841.89), (14400, 14400), (20, 30), (3, 14000)])
def test_a_pdf_is_drawn_straight_at_the_models_size(points):
    raster = render(samples.pdf("", size=points), sizing=SURYA.sizing)
    assert raster.size == pytest.approx([side * 192 / 72 for side in points], abs=1)
    assert raster.pixels.size == SURYA.sizing.fit(raster.size)


@given(st.integers(1, 40_000), st.integers(1, 40_000))
def test_a_fitted_size_is_on_the_grid_and_within_the_budget(width, height):
    size = SURYA.sizing.fit((width, height))
    assert all(side > 0 and side % 28 == 0 for side in size)
    assert math.prod(size) <= SURYA.sizing.max_pixels


@pytest.mark.parametrize("kind", ["PDF", "PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("kept", [0.05, 0.5, 0.9])
def test_a_file_cut_short_is_refused_as_damaged(kind, kept):
    data = SAVED[kind]
    with pytest.raises(Refusal, match=f"{kind}.* damaged") as refused:
        open_file(memoryview(data[: int(len(data) * kept)]))
    assert refused.value.code == "damaged_file"


def test_a_page_whose_content_is_corrupt_carries_a_warning():
    with pymupdf.open(stream=samples.pdf("Whole", "Corrupt")) as document:
        [stream] = document[1].get_contents()
        document.update_stream(stream, b"not deflated", compress=False)
        document.xref_set_key(stream, "Filter", "/FlateDecode")
        data = document.tobytes()
    assert "damaged" in render(data, 2).notices[0].message
    assert render(data, 1).notices == ()


def test_an_image_of_too_many_pixels_is_refused_before_it_is_decoded():
    header_only = samples.saved(Image.new("1", (20_000, 20_000)))[:100]
    with pytest.raises(Refusal, match="400,000,000 pixels") as refused:
        open_file(memoryview(header_only))
    assert refused.value.code == "image_too_large"


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_a_ccitt_page_keeps_every_pixel(kind):
    bilevel = GREY.convert("1", dither=Image.Dither.NONE)
    raster = render(samples.saved(bilevel, kind, compression="group4"))
    assert np.array_equal(raster.pixels.array[:, :, 0] > 127, np.asarray(bilevel))


def test_a_fax_is_stretched_for_the_model_and_measured_as_sent():
    raster = render(samples.saved(Image.new("1", (1728, 1078)), "TIFF", compression="group3", dpi=(204, 98)))
    assert (raster.size, raster.pixels.size) == ((1728, 1078), (1728, 2244))
    assert raster.crop((0, 0, 204, 98), AS_IT_IS).size == (204, 204)


def test_a_scan_on_a_tiny_page_keeps_its_resolution():
    raster = render(samples.image_pdf(samples.saved(PAGE), (30, 15)))
    assert (raster.size, raster.pixels.size) == ((30, 15), PAGE.size)


def test_tiny_print_on_a_tiny_page_is_drawn_legibly():
    with pymupdf.open() as document:
        document.new_page(width=60, height=80).insert_text((5, 10), "A shrunken page", fontsize=1)
        assert render(document.tobytes()).pixels.size == (480, 640)


def test_an_archive_that_holds_a_pdf_is_not_taken_for_it():
    with pytest.raises(Refusal, match="neither a PDF nor an image"):
        open_file(memoryview(b"PK\3\4" + bytes(40) + PDF))


def stamp(page):
    page.insert_text((20, 120), "PAID", fontsize=40)


def invert(page):
    page.parent.xref_set_key(page.get_images()[0][0], "Decode", "[1 0 1 0 1 0]")


CHANGES = {
    "as scanned": lambda page: None,
    "stamped": stamp,
    "annotated": lambda page: page.add_freetext_annot((20, 90, 200, 140), "PAID", fontsize=40),
    "turned": lambda page: page.set_rotation(180),
    "cropped": lambda page: page.set_cropbox((0, 30, 300, 150)),
    "inverted": invert,
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_scanner_s_page_looks_as_mupdf_would_draw_it(change):
    with pymupdf.open(stream=samples.saved(samples.scan(PDF, dpi=300), "PDF", resolution=300, quality=95)) as document:
        change(document[0])
        data = document.tobytes()
    ours = render(data, sizing=Sizing(dpi=300, min_pixels=1, max_pixels=400_000)).pixels.image()
    with pymupdf.open(stream=data) as document:
        scale = pymupdf.Matrix(ours.width / document[0].rect.width, ours.height / document[0].rect.height)
        theirs = document[0].get_pixmap(matrix=scale).pil_image().crop((0, 0, *ours.size))
    assert np.abs(np.asarray(ours.reduce(4), int) - np.asarray(theirs.reduce(4))).max() < 40


def test_a_damaged_image_is_warned_of_every_time_that_it_is_drawn():
    with pymupdf.open(stream=samples.saved(PAGE, "PDF")) as document:
        xref = document[0].get_images()[0][0]
        jpeg = document.xref_stream_raw(xref)
        document.update_stream(xref, jpeg[: len(jpeg) // 2], compress=False)
        document.xref_set_key(xref, "Filter", "/DCTDecode")
        file = open_file(memoryview(document.tobytes()))
    assert [len(file.render(1, AS_IT_IS).notices) for _ in range(2)] == [1, 1]


def test_a_pdf_that_understates_its_pages_is_refused():
    with pytest.raises(Refusal, match="holds more than the 1 page"):
        open_file(memoryview(samples.pdf("One", "Two", "Three").replace(b"/Count 3", b"/Count 1")))


def test_a_fax_that_lies_sideways_is_stretched_along_its_own_length():
    data = samples.saved(Image.new("L", (400, 250)), "TIFF", dpi=(200, 100), tiffinfo={ExifTags.Base.Orientation: 6})
    assert render(data).pixels.size == (500, 400)


@pytest.mark.parametrize(("colour", "is_grey"), [((0.5, 0.5, 0.5), True), ((1, 1, 0), False)])
def test_a_page_is_drawn_in_grey_only_if_not_even_a_full_stop_has_colour(colour, is_grey):
    with pymupdf.open(stream=samples.pdf("Black words", size=(612, 792))) as document:
        document[0].insert_text((200, 60), ".", fontsize=8, color=colour)
        assert render(document.tobytes()).pixels.is_grey == is_grey


@pytest.mark.parametrize("dpi", [300, 200, 100, 50])
def test_a_scan_keeps_its_colours_at_any_size(dpi):
    data = samples.saved(Image.new("RGB", (1200, 600), (200, 30, 30)), "PDF", resolution=300)
    pixels = render(data, sizing=Sizing(dpi=dpi, min_pixels=1, max_pixels=dpi * dpi * 8)).pixels
    assert (pixels.size, pixels.image().getpixel((9, 9))) == ((4 * dpi, 2 * dpi), pytest.approx((200, 30, 30), abs=3))
