"""The caller's JSON Schema: whether it can be used, whether an answer fits it, and what it calls each value."""

import asyncio
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from deployments.errors import Refusal

_MAX_CHARACTERS = 100_000  # It is part of every prompt, and this much leaves most models no room for the document.
_MAX_VALUES = 100_000
_MAX_DEPTH = 64  # Of JSON. Schemas and answers are walked by recursion, which must end.
_MAX_CPU_S, _MAX_MB = 10, 512  # For each run of the validator. An answer of 50,000 values takes 0.4 s and 100 MB.
_TOO_COSTLY = f"over {_MAX_CPU_S} s or {_MAX_MB} MB"
_VALIDATOR = Path(__file__).with_name("validator.py")
_VALIDATORS = ThreadPoolExecutor(4)  # Not asyncio's own threads, for which the store would then have to wait.
_SHAPES = {"type", "properties", "items", "$ref", "anyOf", "oneOf", "allOf"}
_EXAMPLE = '{"type": "object", "properties": {"total": {"type": "number"}}}'


class Schema:
    def __init__(self, given: Any) -> None:
        """For one that is known to be valid. A caller's comes by `checked` or `parse`."""
        if not isinstance(given, dict) or not _SHAPES & given.keys():
            raise _bad(f"must be a JSON Schema, as in {_EXAMPLE}")
        try:
            check_json(given)
        except ValueError as error:
            raise _bad(f"is not JSON that can be used: {error}") from None
        self.given, self.text = given, json.dumps(given, ensure_ascii=False)
        if len(self.text) > _MAX_CHARACTERS:
            raise _bad(f"may have up to {_MAX_CHARACTERS:,} characters")
        _check_references(given)

    @classmethod
    async def checked(cls, given: Any) -> Self:
        schema = cls(given)
        try:
            if flaw := await _validate("flaw", given):
                raise _bad(f"is not valid: {flaw}")
        except _TooCostly:
            raise _bad(f"takes {_TOO_COSTLY} to check. Make it simpler") from None
        return schema

    @classmethod
    async def parse(cls, text: str) -> Self:
        try:
            given = json.loads(text.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise _bad(f"is not JSON: {error}") from None
        return await cls.checked(given)

    async def problems(self, data: Any, is_whole: bool = True) -> list[str]:
        """A part of a document may lack what the whole must have."""
        try:
            return list(await _validate("problems", self.given, data, is_whole))
        except _TooCostly:
            message = f"Checking the answer takes {_TOO_COSTLY}. Make the schema simpler."
            raise Refusal("extractor_failed", message) from None

    async def descriptions(self, data: Any) -> dict[str, str]:
        """The `title` and `description` that apply at each path of `data`."""
        if '"title"' in self.text or '"description"' in self.text:
            with suppress(_TooCostly):  # They only help to choose among a value's places.
                return dict(await _validate("descriptions", self.given, data))
        return {}


class _TooCostly(Exception):
    """The validator was ended at one of its limits."""


async def _validate(function: str, *arguments: Any) -> Any:
    """Calls that function of `validator.py`."""
    command = [sys.executable, "-P", str(_VALIDATOR), function, str(_MAX_CPU_S), str(_MAX_MB * 2**20)]
    run = partial(subprocess.run, command, input=json.dumps(arguments), capture_output=True, text=True)
    ended = await asyncio.get_running_loop().run_in_executor(_VALIDATORS, run)
    if ended.returncode < 0 or "MemoryError" in ended.stderr:
        raise _TooCostly
    ended.check_returncode()
    return json.loads(ended.stdout)


def check_json(value: Any) -> None:
    """Raises `ValueError` for what Python's parser lets through: NaN, half a character, and any depth."""
    level = [value]
    for _ in range(_MAX_DEPTH):
        level = [child for parent in level for _, child in children(parent)]
    if level:
        raise ValueError(f"it is nested more than {_MAX_DEPTH} deep")
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


def children(value: Any, path: str = "") -> list[tuple[str, Any]]:
    """An object's or an array's, each with its JSON Pointer."""
    named = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [(pointer(path, name), child) for name, child in named]


def pointer(parent: str, name: str | int) -> str:
    return f"{parent}/{str(name).replace('~', '~0').replace('/', '~1')}"


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each string, number and boolean, with its JSON Pointer."""
    if isinstance(value, str | int | float):
        yield path, value
    for child_path, child in children(value, path):
        yield from leaves(child, child_path)


def _check_references(schema: dict[str, Any]) -> None:
    """A few that each name the next one twice would keep the validator busy for hours."""
    sizes: dict[str, int] = {}

    def size(value: Any, name: str = "") -> int:
        if name not in ("/$ref", "/$dynamicRef") or not isinstance(value, str):
            return 1 + sum(size(child, step) for step, child in children(value))
        if value not in sizes:
            sizes[value] = 1  # Where it refers to itself, as a tree's node does.
            sizes[value] = size(_referred(schema, value))
        return sizes[value]

    with suppress(RecursionError, ValueError):  # The latter for an index with thousands of digits.
        if size(schema) <= _MAX_VALUES:
            return
    raise _bad(f"may have up to {_MAX_VALUES:,} values, with each `$ref` written out")


def _referred(schema: Any, reference: str) -> Any:
    start, *steps = unquote(reference).split("/")
    if start != "#":
        raise _bad(f"refers to {reference!r}, which is not fetched. Put that under `$defs`, as `#/$defs/NAME`")
    for step in steps:
        if isinstance(schema, list):
            schema = schema[int(step)] if step.isdecimal() and int(step) < len(schema) else None
        else:
            schema = schema.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(schema, dict) else None
    return schema


def _bad(why: str) -> Refusal:
    return Refusal("invalid_request", f"`schema` {why}.")
