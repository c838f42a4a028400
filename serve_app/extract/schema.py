"""The caller's JSON Schema: whether it can be used, whether an answer fits it, and what it calls each value."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self
from urllib.parse import unquote

import jsonschema_rs

from deployments.errors import Refusal

_MAX_CHARACTERS = 100_000  # It is part of every prompt, and this much leaves most models no room for the document.
_MAX_VALUES = 100_000
_MAX_DEPTH = 64  # Of JSON. Schemas and answers are walked by recursion, which must end.
_MAX_PROBLEMS, _MAX_QUOTED = 5, 200  # A message quotes the value, which may be the whole answer.
_SHAPES = {"type", "properties", "items", "$ref", "anyOf", "oneOf", "allOf"}
_TYPES = ". The types are string, number, integer, boolean, object, array and null"
_EXAMPLE = '{"type": "object", "properties": {"total": {"type": "number"}}}'


class Schema:
    def __init__(self, given: Any) -> None:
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
        try:
            self._validator = jsonschema_rs.validator_for(given, validate_formats=True, offline=True)
        except jsonschema_rs.ValidationError as error:
            hint = _TYPES if error.instance_path[-1:] == ["type"] else ""
            raise _bad(f"is not valid: {_problem(error)}{hint}") from None
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise _bad(f"is not valid: {error}") from None

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(json.loads(text.removeprefix("\ufeff")))
        except (ValueError, RecursionError) as error:
            raise _bad(f"is not JSON: {error}") from None

    def problems(self, data: Any, is_whole: bool = True) -> list[str]:
        """A part of a document may lack what the whole must have."""
        errors = self._validator.iter_errors(data)
        return [_problem(error) for error in errors if is_whole or not _is_a_lack(error)][:_MAX_PROBLEMS]

    def descriptions(self, data: Any) -> dict[str, str]:
        """The `title` and `description` that apply at each path of `data`."""
        found = defaultdict[str, str](str)
        for entry in self._validator.evaluate(data).annotations():
            if isinstance(said := entry["annotations"], dict):
                found[entry["instanceLocation"]] += f" {said.get('title', '')} {said.get('description', '')}"
        return found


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

    with suppress(RecursionError):
        if size(schema) <= _MAX_VALUES:
            return
    raise _bad(f"may have up to {_MAX_VALUES:,} values, with each `$ref` written out")


def _referred(schema: Any, reference: str) -> Any:
    start, *steps = unquote(reference).split("/")
    if start != "#":
        raise _bad(f"refers to {reference!r}, which is not fetched. Put that under `$defs`, as `#/$defs/NAME`")
    for step in steps:
        schema = dict(children(schema)).get(f"/{step}")
    return schema


def _is_a_lack(error: jsonschema_rs.ValidationError) -> bool:
    keyword = error.schema_path[-1] if error.schema_path else None
    return keyword in ("required", "minItems") or (keyword == "type" and error.instance is None)


def _problem(error: jsonschema_rs.ValidationError) -> str:
    place = "".join(pointer("", step) for step in error.instance_path)
    message = error.message if len(error.message) <= _MAX_QUOTED else f"…{error.message[-_MAX_QUOTED:]}"
    return f"at {place}, {message}" if place else message


def _bad(why: str) -> Refusal:
    return Refusal("invalid_request", f"`schema` {why}.")
