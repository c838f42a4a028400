"""`--exclude GLOB`, as in `.gitignore`: a pattern with no slash fits at any depth, and a folder's files go too."""

import re
from collections.abc import Iterable

from fsspec.utils import glob_translate


class Exclusions:
    def __init__(self, globs: Iterable[str] = ()) -> None:
        self._patterns = [re.compile(glob_translate(_from_the_top(glob))) for glob in globs if glob.strip("/")]

    def __contains__(self, name: str) -> bool:
        """`name` is a path within the folder that is being read."""
        places = (name[: end.start()] for end in re.finditer("/|$", name))
        return any(pattern.match(place) for place in places for pattern in self._patterns)


def _from_the_top(glob: str) -> str:
    glob = re.sub(r"(?<=[^/])\*\*|\*\*(?=[^/])", "*", glob.rstrip("/"))  # fsspec takes `**` only as a whole part.
    return glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}"


NOTHING = Exclusions()
