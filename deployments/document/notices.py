"""A page's error and notices in words. A page that failed or may be wrong says so in every format."""

from collections.abc import Iterable

from deployments.errors import Refusal
from deployments.results import Document, Notice, NoticeCode, Page

_MAX_PLACES = 3  # That a line names. A page with more is better looked at in the JSON, or read again.


def error_line(page: Page) -> str:
    return " ".join(f"Page {page.number} could not be read: {page.error}".split())


def refusal_for(page: Page) -> Refusal:
    """For APIs in which a failed page has a status."""
    return Refusal(page.error_code or "engine_failed", error_line(page))


def warning_lines(page: Page) -> list[str]:
    """One for each kind of notice."""
    kinds: dict[NoticeCode, list[Notice]] = {}
    for notice in page.notices:
        kinds.setdefault(notice.code, []).append(notice)
    return [" ".join(f"Warning on page {page.number}: {_summary(notices)}".split()) for notices in kinds.values()]


def notice_lines(page: Page) -> list[str]:
    return [error_line(page)] * bool(page.error) + warning_lines(page)


def shown_lines(page: Page, document: Document) -> list[str]:
    """Those that stand in the text."""
    return notice_lines(page) if document.presentation.notices == "show" else []


def _summary(notices: list[Notice]) -> str:
    located = _messages(notice for notice in notices if notice.bbox)
    more = [f"The page's `notices` have {len(located) - _MAX_PLACES} more like this."] * (len(located) > _MAX_PLACES)
    return " ".join(_messages(notice for notice in notices if not notice.bbox) + located[:_MAX_PLACES] + more)


def _messages(notices: Iterable[Notice]) -> list[str]:
    return list(dict.fromkeys(notice.message for notice in notices))
