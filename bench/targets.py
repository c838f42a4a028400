"""A measured ratio beside its target in targets.yaml."""

from pathlib import Path
from typing import Any

import yaml

TARGETS: dict[str, dict[str, float]] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


def verdict(name: str, ratio: float, void: bool = False) -> dict[str, Any]:
    """The columns `target` and `met` of a report. A void comparison meets no target."""
    match TARGETS.get(name):
        case None:
            return {"target": None, "met": None}
        case {"at_least": least}:
            return {"target": f"≥ {least:g}", "met": ratio >= least and not void}
        case {"at_most": most}:
            return {"target": f"≤ {most:g}", "met": ratio <= most and not void}
    raise ValueError(f"The target of {name} needs `at_least` or `at_most`.")
