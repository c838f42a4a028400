"""A long document is put to the model in parts, and their answers are merged."""

import json
from collections.abc import Callable
from typing import Any

from deployments.document.chunks import chunks
from deployments.errors import Refusal
from deployments.options import Presentation
from deployments.results import Document
from serve_app.extract.model import Model, TooLong
from serve_app.extract.schema import leaves, pointer

_GAP = "\n\n"


def parts_of(document: Document, max_characters: int) -> list[list[str]]:
    """The texts of its chunks, as many to a part as fit."""
    cut = Presentation(chunk_size=min(Presentation().chunk_size, max_characters), notices="omit")
    parts: list[list[str]] = [[]]
    length = 0
    for chunk in chunks(document.replace(presentation=cut)):
        if parts[-1] and length + len(chunk.text) > max_characters:
            parts.append([])
            length = 0
        parts[-1].append(chunk.text)
        length += len(chunk.text) + len(_GAP)
    return parts


async def answers_to(parts: list[list[str]], model: Model) -> list[Any]:
    """A part that proves too long for the model is halved."""
    answers: list[Any] = []
    waiting = parts[::-1]
    while waiting:
        part = waiting.pop()
        try:
            answers.append(await model.answer(_GAP.join(part), is_whole=not answers and not waiting))
        except TooLong as why:
            if len(part) <= 1:
                message = f"The extractor has no room for even one chunk of the document, with its answer. {why}"
                raise Refusal("document_too_long", message) from None
            waiting += [part[len(part) // 2 :], part[: len(part) // 2]]
    return answers


def merged(answers: list[Any], is_printed: Callable[[Any], bool], warnings: list[str], path: str = "") -> Any:
    """Arrays are joined. Of other values the first that is printed wins, and a rival adds to `warnings`."""
    given = [answer for answer in answers if answer is not None]
    if len(given) <= 1:
        return given[0] if given else None
    if all(isinstance(answer, dict) for answer in given):
        names = dict.fromkeys(name for answer in given for name in answer)
        return {name: merged([a.get(name) for a in given], is_printed, warnings, pointer(path, name)) for name in names}
    if all(isinstance(answer, list) for answer in given):
        return [item for answer in given for item in answer]
    # A model that must give a value makes one up for each part that lacks it.
    printed = [answer for answer in given if any(is_printed(value) for _, value in leaves(answer))]
    first, *others = printed or [answer for answer in given if answer != ""] or given
    if rivals := list(dict.fromkeys(_shown(other) for other in others if other != first)):
        warnings.append(f"Parts of the document disagree on {path}: kept {_shown(first)}, not {' or '.join(rivals)}.")
    return first


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
