"""JSON Schema's validator, as a program of its own. `schema.py` runs it, with JSON on standard input and output.

A few lines of schema can keep any validator busy for hours, or fill the memory. Here that ends only this process.
It imports nothing of Sunray's, so that it starts at once.
"""

import json
import resource
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from typing import Any

import jsonschema_rs

_MAX_PROBLEMS, _MAX_QUOTED = 5, 200  # A message quotes the value, which may be the whole answer.
_TYPES = ". The types are string, number, integer, boolean, object, array and null"


def flaw(schema: Any) -> str | None:
    try:
        _validator(schema).is_valid({})  # Most schemas that are too costly already are so for this.
    except jsonschema_rs.ValidationError as error:
        return _problem(error) + (_TYPES if error.instance_path[-1:] == ["type"] else "")
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return str(error)
    return None


def problems(schema: Any, data: Any, is_whole: bool) -> list[str]:
    errors = (error for error in _validator(schema).iter_errors(data) if is_whole or not _is_a_lack(error))
    return [_problem(error) for error in islice(errors, _MAX_PROBLEMS)]


def descriptions(schema: Any, data: Any) -> dict[str, str]:
    found = defaultdict[str, str](str)
    for entry in _validator(schema).evaluate(data).annotations():
        if isinstance(said := entry["annotations"], dict):
            found[entry["instanceLocation"]] += f" {said.get('title', '')} {said.get('description', '')}"
    return found


def _validator(schema: Any) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(schema, validate_formats=True, offline=True)


def _is_a_lack(error: jsonschema_rs.ValidationError) -> bool:
    keyword = error.schema_path[-1] if error.schema_path else None
    return keyword in ("required", "minItems") or (keyword == "type" and error.instance is None)


def _problem(error: jsonschema_rs.ValidationError) -> str:
    place = "".join(f"/{step}" for step in error.instance_path)
    message = error.message if len(error.message) <= _MAX_QUOTED else f"…{error.message[-_MAX_QUOTED:]}"
    return f"at {place}, {message}" if place else message


if __name__ == "__main__":
    function, seconds, size = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    for limit, most in ((resource.RLIMIT_CPU, seconds), (resource.RLIMIT_DATA, size), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # There is a lower limit already, or macOS has none of that kind.
            resource.setrlimit(limit, (most, most))
    json.dump(globals()[function](*json.load(sys.stdin)), sys.stdout)
