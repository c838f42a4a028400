"""A mail is several documents in a row: its own body, and each of its attachments."""

from collections.abc import Iterable
from itertools import groupby

from deployments.results import Page


def by_attachment(pages: Iterable[Page]) -> list[list[Page]]:
    """Any other file is one."""
    return [list(own) for _, own in groupby(pages, lambda page: page.attachment)]


def attachment_titles(pages: Iterable[Page]) -> dict[int, str]:
    """The line that says where each begins, by the number of its first page."""
    firsts = (own[0] for own in by_attachment(pages))
    return {page.number: " ".join(f"Attachment: {page.attachment}".split()) for page in firsts if page.attachment}
