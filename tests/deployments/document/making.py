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
    made.font = size and Font(size=size, bold=bold)
    return made


def heading(text, size=14, **others):
    return block(f"<h2>{text}</h2>", "SectionHeader", size, **others)


def table(*rows, **others):
    cells = "".join(f"<tr><td>{'</td><td>'.join(map(str, row))}</td></tr>" for row in rows)
    return block(f"<table>{cells}</table>", "Table", **others)


def document(*pages, **options):
    """Each page is a list of blocks, spread down it unless they have boxes. They are stored and loaded first."""
    made = []
    for number, blocks in enumerate(pages, 1):
        step = 700 // (len(blocks) or 1)
        for index, each in enumerate(blocks):
            if not any(each.bbox):
                height = 14 if each.label == "SectionHeader" else step - 20
                each.bbox = (100, 150 + step * index, 700, 150 + step * index + height)
        page = Page(number=number, width=800, height=1000, model="test", blocks=blocks)
        made.append(Page.model_validate_json(page.model_dump_json()))
    return assemble(made, Options(**options), model="test", page_count=len(made))


def markdown(made):
    return FORMATS["markdown"].write(made, None).decode().removesuffix("\n")


def chunks(made):
    return [Chunk.model_validate_json(line) for line in FORMATS["chunks"].write(made, None).splitlines()]
