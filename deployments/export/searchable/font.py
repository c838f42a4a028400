"""One font for every script. Its only glyph is a box that is never painted, and a table says what each code means."""

import io
import re
from functools import cache
from typing import NamedTuple

import pymupdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

WIDTH, DESCENT = 0.5, 0.2  # In ems.

_MAX_TABLE = 100  # Entries in one table of a CMap, by its specification.
# PDF/A lets no code stand for these, or for a letter of private use.
_NO_LETTERS = re.compile("[\0\ufeff\ufffe\ue000-\uf8ff\U000f0000-\U0010ffff]")
_NAME = "SunrayInvisible"
_TO_UNICODE = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CMapName /Sunray-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""


class Font:
    def __init__(self, pdf: pymupdf.Document, height: float) -> None:
        """`height` is its box's, in ems. Viewers mark so much when text is found or selected."""
        self._pdf, self.height = pdf, height
        self._codes: dict[str, int] = {}
        self.xref = add_object(pdf, "<<>>")
        self.name = f"Sunray{self.xref}"

    @property
    def is_used(self) -> bool:
        return bool(self._codes)

    def encode(self, text: str) -> bytes:
        letters = _NO_LETTERS.sub("\ufffd", text)
        codes = b"".join(self._codes.setdefault(letter, len(self._codes) + 1).to_bytes(2) for letter in letters)
        return b"(%s)" % re.sub(rb"[()\\]", rb"\\\g<0>", codes).replace(b"\r", rb"\r")

    def finish(self) -> None:
        pairs = [f"<{code:04X}> <{letter.encode('utf-16-be').hex()}>" for letter, code in self._codes.items()]
        tables = (pairs[start : start + _MAX_TABLE] for start in range(0, len(pairs), _MAX_TABLE))
        meanings = "\n".join(f"{len(table)} beginbfchar {' '.join(table)} endbfchar" for table in tables)
        to_unicode = add_object(self._pdf, "<<>>", _TO_UNICODE.format(meanings).encode())
        glyphs = add_object(self._pdf, "<<>>", b"\0\1" * (len(pairs) + 1))
        bottom, top = (round(1000 * self.height * edge) for edge in (-DESCENT, 1 - DESCENT))
        file, name = _program(bottom, top), f"{_NAME}{top - bottom}"
        program = add_object(self._pdf, f"<</Length1 {len(file)}>>", file)
        descriptor = add_object(
            self._pdf,
            f"""<</Type/FontDescriptor /FontName/{name} /Flags 4 /FontBBox[0 {bottom} 500 {top}] /ItalicAngle 0
            /Ascent {top} /Descent {bottom} /CapHeight {top} /StemV 80 /FontFile2 {program} 0 R>>""",
        )
        self._pdf.update_object(
            self.xref,
            f"""<</Type/Font /Subtype/Type0 /BaseFont/{name} /Encoding/Identity-H /ToUnicode {to_unicode} 0 R
            /DescendantFonts[<</Type/Font /Subtype/CIDFontType2 /BaseFont/{name} /DW 500 /CIDToGIDMap {glyphs} 0 R
            /CIDSystemInfo<</Registry(Adobe) /Ordering(Identity) /Supplement 0>> /FontDescriptor {descriptor} 0 R>>]>>
            """,
        )


class Fonts(NamedTuple):
    plain: Font
    flat: Font  # For lines whose size is larger than their print.

    @property
    def used(self) -> list[Font]:
        return [font for font in self if font.is_used]


def add_object(pdf: pymupdf.Document, source: str, stream: bytes | None = None) -> int:
    xref: int = pdf.get_new_xref()
    pdf.update_object(xref, source)
    if stream is not None:
        pdf.update_stream(xref, stream)
    return xref


@cache
def _program(bottom: int, top: int) -> bytes:
    pen = TTGlyphPen(None)
    pen.moveTo((0, bottom))
    for corner in ((0, top), (500, top), (500, bottom)):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = dict.fromkeys((".notdef", "box"), pen.glyph())
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (500, 0)))
    builder.setupHorizontalHeader(ascent=top, descent=bottom)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular"})
    builder.setupPost()
    builder.save(file := io.BytesIO())
    return file.getvalue()
