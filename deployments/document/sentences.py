"""Whether a block ends, or begins, in the middle of a sentence."""

import re

from deployments.results import Block, Page

MIN_PROSE = 80  # Characters. A shorter block with no full stop may be a label, an address or a signature.

_SENTENCE_END = re.compile(r"[.!?:。！？：؟।…][\"'”’»)\]）」』]*(?:[⁰¹²³⁴-⁹,*†]+|\[\d+\])?$")
_TAIL = 40  # Characters, in which the end of a sentence is looked for.


def ends_sentence(block: Block) -> bool:
    return bool(_SENTENCE_END.search(block.text[-_TAIL:]))


def runs_on(page: Page, following: Page) -> bool:
    """Whether one page's prose stops in a sentence, and the next page's begins in one."""
    before, after = (
        [b for b in each.blocks if b.label == "Text" and len(b.text) >= MIN_PROSE] for each in (page, following)
    )
    return bool(
        before
        and after
        and not ends_sentence(before[-1])
        and re.match(r"\w+[ ,]", after[0].text)
        and after[0].text[0].islower()
    )
