"""Whether it is the end of a column or a page that parts two blocks, and not the end of a text."""

from deployments.document.furniture import margin_of
from deployments.document.page_numbers import looks_like_one, starts_a_count
from deployments.results import HEADERS_AND_FOOTERS, Block, Page

# Of a page's height:
_MAX_ROOM = 0.22  # Left white under a full column. A wide bottom margin is less.
_LEVEL = 0.03  # Columns that share out a short text end within a line or two of each other.


def is_cut_between(page: Page, block: Block, next_page: Page, following: Block) -> bool:
    if page.source == "native":
        return False
    if next_page is not page:
        is_table = block.label == "Table"
        return (
            next_page.number == page.number + 1
            and _reaches_foot(block, page)
            and not _has_new_header(page, next_page, is_table)
        )
    (x0, _, x1, bottom), (left, top, right, _) = block.bbox, following.bbox
    is_in_next_column = top < bottom and not x0 < (left + right) / 2 < x1
    return is_in_next_column and (_reaches_foot(block, page) or _ends_level(block, following, page))


def _has_new_header(page: Page, next_page: Page, is_table: bool) -> bool:
    """Whether the next page may be of another account or letter.

    A running header may begin on the second page. A sentence shows that it goes on all the same, and rows do not.
    """
    before = [block for block in page.blocks if _is_in_margin(block, page)]
    for block in (block for block in next_page.blocks if _is_in_margin(block, next_page)):
        rivals = [other.text for other in before if other.label == block.label]
        is_news = block.layer == "body" and block.text not in rivals
        if block.label == "PageFooter":
            is_news = is_news and bool(rivals) and not looks_like_one(block)
        if starts_a_count(block) or (is_news and (rivals or is_table)):
            return True
    return False


def _is_in_margin(block: Block, page: Page) -> bool:
    """A column of line numbers is labelled as a footer too."""
    return block.label in HEADERS_AND_FOOTERS and bool(margin_of(block, page))


def _reaches_foot(block: Block, page: Page) -> bool:
    """Footnotes or a figure may fill the rest of its column."""
    bottom, room = block.bbox[3], 0
    for _, top, _, end in sorted((other.bbox for other in _column_of(block, page)), key=lambda box: box[1]):
        bottom, room = max(bottom, end), max(room, top - bottom)
    return max(room, page.height - bottom) <= _MAX_ROOM * page.height


def _ends_level(block: Block, following: Block, page: Page) -> bool:
    """Above something that spans both columns, or at the end of the text."""
    beside = (other for other in _column_of(following, page) if not _share_a_column(other, block))
    return max((other.bbox[3] for other in beside), default=0) <= block.bbox[3] + _LEVEL * page.height


def _column_of(block: Block, page: Page) -> list[Block]:
    return [other for other in page.blocks if other.label not in HEADERS_AND_FOOTERS and _share_a_column(other, block)]


def _share_a_column(one: Block, other: Block) -> bool:
    return one.bbox[0] < other.bbox[2] and other.bbox[0] < one.bbox[2]
