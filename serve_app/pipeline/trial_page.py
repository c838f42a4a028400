"""A page that any working reader can read, to tell a reader's fault from a page's."""

import io
from functools import cache

from PIL import Image, ImageDraw


@cache
def trial_page() -> bytes:
    image = Image.new("L", (480, 120), "white")
    ImageDraw.Draw(image).text((30, 35), "Is anybody reading?", "black", font_size=40)
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
