"""Documents for the tests. `python -m tests.samples` writes the README's sample again."""

import base64
import io
from pathlib import Path

import pymupdf
from PIL import Image

INVOICE = Path(__file__).parents[1] / "docs/samples/invoice.pdf"


def pdf(*texts, size=(300, 150), **save):
    """A small page for each text."""
    with pymupdf.open() as document:
        for text in texts:
            document.new_page(width=size[0], height=size[1]).insert_text((20, 60), text, fontsize=14)
        return document.tobytes(**save)


def locked_pdf(text, password):
    return pdf(
        *([text] if isinstance(text, str) else text),
        encryption=pymupdf.PDF_ENCRYPT_AES_256,
        user_pw=password,
        owner_pw="owner",
    )


def laid_out(*boxes, size=(612, 792)):
    """One page, from pairs of a rectangle and the HTML that fills it."""
    css = "* {font-family: sans-serif} table {border-collapse: collapse} td, th {border: 1px solid; padding: 4px 14px}"
    with pymupdf.open() as document:
        page = document.new_page(width=size[0], height=size[1])
        for rectangle, html in boxes:
            page.insert_htmlbox(rectangle, html, css=css)
        document.subset_fonts()
        return document.tobytes(garbage=4, deflate=True, no_new_id=True)


def image_pdf(image, size):
    with pymupdf.open() as document:
        page = document.new_page(width=size[0], height=size[1])
        page.insert_image(page.rect, stream=image)
        return document.tobytes()


def data_url(data, kind="image/png"):
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def scan(data, dpi=150):
    with pymupdf.open(stream=data) as document:
        pixmap = document[0].get_pixmap(dpi=dpi)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photo(size=(240, 160)):
    """Red to the left and blue to the right, with no letters in it."""
    ramp = Image.linear_gradient("L").rotate(90).resize(size)
    return Image.merge("RGB", (ramp.transpose(Image.Transpose.FLIP_LEFT_RIGHT), Image.new("L", size, 60), ramp))


def illustrated():
    """A page whose photograph lies at (60, 120, 300, 280)."""
    above = "<h1>The harbour</h1><p>The ferry leaves the north quay at nine.</p>"
    below = "<p>Tickets are sold on board, and children travel free.</p>"
    with pymupdf.open(
        stream=laid_out(((60, 30, 400, 115), above), ((60, 300, 400, 360), below), size=(420, 400))
    ) as pdf:
        pdf[0].insert_image((60, 120, 300, 280), stream=saved(photo()))
        return pdf.tobytes()


def invoice():
    html = """
        <h1>Invoice 2041</h1>
        <p>Thank you for your order of 3 March. The goods left our warehouse on the same day,
        and payment is due within 30 days.</p>
        <table>
        <tr><th>Item</th><th>Quantity</th><th>Price</th></tr>
        <tr><td>Solar panel</td><td>4</td><td>980.00</td></tr>
        <tr><td>Inverter</td><td>1</td><td>415.50</td></tr>
        <tr><td>Mounting rail</td><td>8</td><td>126.40</td></tr>
        </table>"""
    return laid_out(((50, 60, 370, 540), html), size=(420, 595))


if __name__ == "__main__":
    INVOICE.write_bytes(invoice())
