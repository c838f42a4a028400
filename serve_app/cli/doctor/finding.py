from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """One line of the doctor's. `FAIL` means that the service could not start, read pages or keep jobs."""

    status: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.status:<4}  {self.subject:<13}  {' '.join(self.text.split())}"
