"""Whose work this is."""

from dataclasses import dataclass

from deployments.errors import Refusal
from deployments.settings import DEFAULT_KEY


@dataclass(frozen=True)
class Caller:
    key: str  # Its name, not its secret.
    may_list: bool = False

    def check_may_list(self) -> None:
        if not self.may_list:
            raise Refusal(
                "listing_needs_key",
                "This service has no key, so an id is all that protects a document. Set SUNRAY_API_KEY, or set "
                "`list_without_key: true` if every caller may see every job.",
            )


# Whoever has the Python handle, or runs a batch, is inside the cluster and shows no key.
INSIDER = Caller(DEFAULT_KEY)
