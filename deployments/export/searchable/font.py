"""One font for every script. Its only glyph is a box that is never painted, and a table says what each code means."""

import io
from functools import cache

import pymupdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

WIDTH, DESCENT = 0.5, 0.2  # In ems.

_MAX_TABLE = 100  # Entries in one table of a CMap, by its specification.
_NAME = "SunrayInvisible"
_TO_UNICODE = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CMapName /Sunray-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""


class Font:
    def __init__(self, pdf: pymupdf.Document) -> None:
        self._pdf = pdf
        self._codes: dict[str, int] = {}
        self.xref = add_object(pdf, "<<>>")

    def encode(self, text: str) -> str:
        return f"<{''.join(f'{self._codes.setdefault(letter, len(self._codes) + 1):04X}' for letter in text)}>"

    def finish(self) -> None:
        pairs = [f"<{code:04X}> <{letter.encode('utf-16-be').hex()}>" for letter, code in self._codes.items()]
        tables = (pairs[start : start + _MAX_TABLE] for start in range(0, len(pairs), _MAX_TABLE))
        meanings = "\n".join(f"{len(table)} beginbfchar {' '.join(table)} endbfchar" for table in tables)
        to_unicode = add_object(self._pdf, "<<>>", _TO_UNICODE.format(meanings).encode())
        glyphs = add_object(self._pdf, "<<>>", b"\0\1" * (len(pairs) + 1))
        program = add_object(self._pdf, f"<</Length1 {len(_program())}>>", _program())
        descriptor = add_object(
            self._pdf,
            f"""<</Type/FontDescriptor /FontName/{_NAME} /Flags 4 /FontBBox[0 -200 500 800] /ItalicAngle 0
            /Ascent 800 /Descent -200 /CapHeight 800 /StemV 80 /FontFile2 {program} 0 R>>""",
        )
        self._pdf.update_object(
            self.xref,
            f"""<</Type/Font /Subtype/Type0 /BaseFont/{_NAME} /Encoding/Identity-H /ToUnicode {to_unicode} 0 R
            /DescendantFonts[<</Type/Font /Subtype/CIDFontType2 /BaseFont/{_NAME} /DW 500 /CIDToGIDMap {glyphs} 0 R
            /CIDSystemInfo<</Registry(Adobe) /Ordering(Identity) /Supplement 0>> /FontDescriptor {descriptor} 0 R>>]>>
            """,
        )


def add_object(pdf: pymupdf.Document, source: str, stream: bytes | None = None) -> int:
    xref: int = pdf.get_new_xref()
    pdf.update_object(xref, source)
    if stream is not None:
        pdf.update_stream(xref, stream)
    return xref


@cache
def _program() -> bytes:
    pen = TTGlyphPen(None)
    pen.moveTo((0, -200))
    for corner in ((0, 800), (500, 800), (500, -200)):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = dict.fromkeys((".notdef", "box"), pen.glyph())
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (500, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular"})
    builder.setupPost()
    builder.save(file := io.BytesIO())
    return file.getvalue()
