"""Pages as a reader might give them."""

from deployments.core.page_result import make_block
from deployments.document.assembly import assemble
from deployments.export import FORMATS
from deployments.options import Options
from deployments.results import Chunk, Font, Page

PROSE = (
    "The council voted to deepen the channel, a work that took nine years and nearly emptied the treasury of the town."
)


def block(html, label="Text", size=10, bold=False, box=None):
    made = make_block(label, box or (0, 0, 0, 0), html if html.startswith("<") else f"<p>{html}</p>", 1)
    return made.replace(font=size and Font(size=size, bold=bold))


def heading(text, size=14, **others):
    return block(f"<h2>{text}</h2>", "SectionHeader", size, **others)


def table(*rows, columns=(), **others):
    cells = "".join(f"<tr><td>{'</td><td>'.join(map(str, row))}</td></tr>" for row in rows)
    return block(f"<table>{cells}</table>", "Table", **others).replace(columns=columns)


def header(text, box=(100, 40, 400, 60)):
    return block(text, "PageHeader", box=box)


def footer(text, box=(600, 940, 700, 960)):
    return block(text, "PageFooter", box=box)


def page(number, blocks, **fields):
    """Those of its blocks that have no box are spread down it."""
    step, placed = 700 // (sum(not any(each.bbox) for each in blocks) or 1), []
    top = 150 - step
    for each in blocks:
        if not any(each.bbox):
            top += step
            each = each.replace(bbox=(100, top, 700, top + (14 if each.label == "SectionHeader" else step - 20)))
        placed.append(each)
    return Page(number=number, width=800, height=1000, model="test", blocks=placed, **fields)


def document(*pages, **options):
    """Each is a `Page`, or a list of blocks. They are stored and loaded first."""
    made = (each if isinstance(each, Page) else page(number, each) for number, each in enumerate(pages, 1))
    stored = [Page.model_validate_json(each.model_dump_json()) for each in made]
    return assemble(stored, Options(**options), model="test", page_count=len(stored))


def markdown(made):
    return FORMATS["markdown"].write(made, None).decode().removesuffix("\n")


def chunks(made):
    return [Chunk.model_validate_json(line) for line in FORMATS["chunks"].write(made, None).splitlines()]
