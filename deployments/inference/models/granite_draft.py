"""A page in DocTags, as Granite-Docling would write it."""

from deployments.core.geometry import place
from deployments.markup.text import to_text
from deployments.markup.tree import Tag, parse
from deployments.results import Block, Label, Page

_TAGS: dict[Label, str] = {
    "Caption": "caption",
    "Equation": "formula",
    "Footnote": "footnote",
    "PageFooter": "page_footer",
    "PageHeader": "page_header",
    "Picture": "picture",
    "SectionHeader": "section_header_level_1",
    "Table": "otsl",
}


def write_draft(page: Page) -> str:
    return "<doctag>" + "".join(f"{_element(block, page)}\n" for block in page.blocks) + "</doctag>"


def _element(block: Block, page: Page) -> str:
    box = "".join(f"<loc_{edge}>" for edge in place(block.bbox, (page.width, page.height), (0, 0, 500, 500)))
    if block.label == "ListGroup":
        items = "".join(f"<list_item>{box}{item}</list_item>\n" for item in block.text.splitlines())
        return f"<unordered_list>{items}</unordered_list>"
    tag, content = _TAGS.get(block.label, "text"), " ".join(block.text.split())
    if block.label == "Table":
        rows = (row for row in parse(block.html).descendants() if row.name == "tr")
        content = "".join("".join(map(_cell, row.tags())) + "<nl>" for row in rows)
    return f"<{tag}>{box}{'' if tag == 'picture' else content}</{tag}>"


def _cell(cell: Tag) -> str:
    text = to_text(cell)
    opening = "<ecel>" if not text else "<ched>" if cell.name == "th" else "<fcel>"
    return opening + text + "<lcel>" * (int(cell.attributes.get("colspan", "1")) - 1)
