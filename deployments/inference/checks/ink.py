"""A reading against the print that no text of the file's own accounts for, as on a scan."""

from collections.abc import Iterator

from deployments.inference.checks.evidence import Evidence, Mismatch


def mismatches(evidence: Evidence) -> Iterator[Mismatch]:
    yield from ()
