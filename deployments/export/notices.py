"""A page that failed or may be wrong says so in every format."""

from deployments.results import Page


def notices(page: Page) -> list[str]:
    """The page's error and warnings, as one line each."""
    reasons = [f"Page {page.number} could not be read: {page.error}"] if page.error else []
    reasons += [f"Warning on page {page.number}: {warning}" for warning in page.warnings]
    return [" ".join(reason.split()) for reason in reasons]
