"""A story is one flow of text: the body, a header or a note. Tracked changes are read as if accepted."""

from collections.abc import Iterable, Iterator

from deployments.native import drawingml
from deployments.native.content import Item, Omission
from deployments.native.elements import TRUE, Element, PartRelationships, R, local_name
from deployments.native.equations import equation_runs
from deployments.native.runs import Run, runs_html, text_item
from deployments.native.symbols import symbol
from deployments.native.word.document import Document
from deployments.native.word.fields import Fields
from deployments.native.word.looks import Stated
from deployments.native.word.paragraphs import paragraph
from deployments.native.word.pieces import Break, Note, Piece, SectionEnd, text_and_rest
from deployments.native.word.styles import W
from deployments.native.word.tables import table

_SKIPPED = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr")
_CHARACTERS = {"tab": "\t", "ptab": " ", "cr": "\n", "br": "\n", "noBreakHyphen": "-"}
_HIDDEN = Omission("Hidden text was left out.", "left_out")


class Story:
    def __init__(self, document: Document, relationships: PartRelationships) -> None:
        self._document, self._relationships = document, relationships
        self._styles, self._fields = document.styles, Fields()
        self._inherited: Stated = {}  # From the paragraph that is being read.

    def blocks(self, parent: Element) -> Iterator[Piece]:
        content: list[Run | Piece] = []
        for child in parent:
            name = local_name(child)
            if name == "p":
                self._inherited = self._document.looks.of_paragraph(child)
                content += self._inline(child, None)
                # Where a paragraph's end was deleted, its words run on into the next.
                is_joined = any(child.find(f"{W}pPr/{W}rPr/{W}{change}") is not None for change in ("del", "moveFrom"))
                following = child.getnext()
                if not is_joined or following is None or local_name(following) != "p":
                    if content or not is_joined:
                        yield from paragraph(child, content, self._styles, self._document.numbering)
                    content = []
                if child.find(f"{W}pPr/{W}sectPr") is not None:
                    self._document.begin_section()
            elif name == "tbl":
                yield from table(child, self.blocks)
            elif name == "altChunk":
                yield Omission("A document that is embedded in this one was not read.")
            elif name in ("oMath", "oMathPara"):
                yield text_item(list(equation_runs(child)))
            elif name not in _SKIPPED:
                yield from self.blocks(child)

    def _inline(self, parent: Iterable[Element], url: str | None) -> Iterator[Run | Piece]:
        for child in parent:
            name = local_name(child)
            if name == "r":
                yield from self._run(child, url)
            elif name == "hyperlink":
                target, anchor = self._relationships.url(child.get(f"{R}id")), child.get(f"{W}anchor")
                yield from self._inline(child, f"{target}#{anchor}" if target and anchor else target)
            elif name == "fldSimple":
                self._fields.begin()
                self._fields.instruct(child.get(f"{W}instr", ""))
                self._fields.separate()
                yield from self._inline(child, url)
                yield from self._fields.end()
            elif name in ("oMath", "oMathPara"):
                yield from equation_runs(child)
            elif name not in _SKIPPED:
                yield from self._inline(child, url)

    def _run(self, run: Element, url: str | None) -> Iterator[Run | Piece]:
        look = self._document.looks.of_run(run, self._inherited)
        for child in run:
            name = local_name(child)
            if name == "fldChar":
                yield from self._fields.mark(child)
            elif name == "instrText":
                self._fields.instruct(child.text or "")
            elif name == "lastRenderedPageBreak":
                self._document.begin_page()
                yield Break.BEFORE
            elif name == "commentReference":
                yield from self._document.comment(child)
            elif name == "rPr" or not self._fields.shows_text:
                continue
            elif look.is_hidden:
                yield _HIDDEN
            elif name == "t":
                yield Run(look.shown(child.text or ""), look.tags, url or self._fields.url)
            elif name in ("sym", "symEx"):
                yield Run(symbol(child), look.tags, url or self._fields.url)
            else:
                yield from self._special(child, name, url)

    def _special(self, element: Element, name: str, url: str | None) -> Iterator[Run | Piece]:
        """What a run holds besides its letters."""
        if name == "br" and element.get(f"{W}type") == "page":
            self._document.begin_page()
            yield Break.TYPED
        elif name in _CHARACTERS:
            yield Run(_CHARACTERS[name])
        elif name in ("footnoteReference", "endnoteReference"):
            yield from self._note(name.removesuffix("Reference"), element)
        elif name == "ruby":  # A reading aid, printed above its word.
            yield from self._inline(element.iterfind(f"{W}rubyBase"), url)
            yield from (Run("("), *self._inline(element.iterfind(f"{W}rt"), url), Run(")"))
        elif name == "object":
            yield drawingml.EMBEDDED_OBJECT
        elif name == "contentPart":
            yield drawingml.INK
        elif name in ("drawing", "pict"):
            yield from self._drawing(element)

    def _note(self, kind: str, reference: Element) -> Iterator[Run | Piece]:
        """A footnote's or an endnote's mark, and the note itself."""
        if not (found := self._document.take_note(kind, reference)):
            return
        note, relationships = found
        mark = "" if reference.get(f"{W}customMarkFollows") in TRUE else self._document.next_mark(kind)
        yield Run(mark, ("sup",))
        text, rest = text_and_rest(Story(self._document, relationships).blocks(note))
        html = "".join(item.html for item in text)
        html = html.removeprefix("<p>") if html.startswith("<p>") else f"</p>{html}"
        item = Item("Footnote", f"<p><sup>{mark}</sup> {html}")
        if kind == "endnote":
            self._document.endnotes.append(item)
        else:
            yield Note(item)
        yield from (piece for piece in rest if not isinstance(piece, Break))

    def _drawing(self, parent: Element) -> Iterator[Piece]:
        """Pictures and text boxes, however they are grouped, in DrawingML or in the older VML."""
        pictures = self._document.pictures
        for child in parent:
            name = local_name(child)
            if drawingml.is_hidden(child):
                yield drawingml.HIDDEN_SHAPE
            elif name == "txbxContent":
                pieces = Story(self._document, self._relationships).blocks(child)
                yield from (piece for piece in pieces if not isinstance(piece, Break | SectionEnd))
            elif name == "blip":
                yield drawingml.picture(child, self._relationships, pictures)
            elif name == "imagedata" and child.get(f"{R}id"):
                yield pictures.add(self._relationships.data(child.get(f"{R}id")))
            elif name == "textpath" and child.get("string"):  # WordArt, or a watermark.
                yield Item("Text", f"<p>{runs_html([Run(child.get('string'))])}</p>")
            elif (
                name == "graphicData" and (shown := drawingml.graphic(child, self._relationships, pictures)) is not None
            ):
                yield from shown
            else:
                yield from self._drawing(child)
