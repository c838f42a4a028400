from dataclasses import dataclass

from deployments.core.sizing import Sizing
from deployments.errors import Refusal
from deployments.options import Mode, Options


@dataclass(frozen=True, kw_only=True)
class Reader:
    """What the rest of the service needs to know of whatever reads its pages."""

    id: str
    sizing: Sizing
    modes: tuple[Mode, ...] = ("page", "lines")

    def check(self, options: Options) -> None:
        if options.mode not in self.modes:
            raise Refusal("unsupported_option", f"{self.id} has no `{options.mode}` mode.")
