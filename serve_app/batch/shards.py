"""The shards are the only record of what is done, so there is nothing for them to disagree with after a kill."""

import io
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq

from serve_app.batch.destination import Destination
from serve_app.batch.order import BatchError, BatchFormat
from serve_app.batch.rows import SCHEMA
from serve_app.files.locations import cause_of
from serve_app.files.walk import OURS

_RECORD = ["path", "name", "size", "sha256", "version", "page_count", "error"]  # What a later run needs of a row.
_NAME = re.compile(r"part-(\d+)\.(?:parquet|jsonl)")


class Shards:
    """They are numbered without gaps, and none is made twice. So of two runs at once, only one can write the next."""

    def __init__(self, destination: Destination, format: BatchFormat) -> None:
        self._destination, self._is_jsonl = destination, format == "jsonl"
        self._folder = "" if format in ("parquet", "jsonl") else f"{OURS}/rows/"
        names = map(_NAME.fullmatch, destination.names(self._folder))
        self.numbers = sorted(int(match[1]) for match in names if match)

    def records(self, number: int) -> Iterator[dict[str, Any]]:
        try:
            if self._is_jsonl:
                with self._destination.open(self._path(number)) as file:
                    yield from ({column: row[column] for column in _RECORD} for row in map(json.loads, file))
            else:
                with self._destination.open(self._path(number), cache_type="none") as file:  # Spares the text.
                    yield from pq.ParquetFile(file).read(_RECORD).select(_RECORD).to_pylist()
        except (ValueError, KeyError):
            shard = f"{self._destination.location}/{self._path(number)}"
            raise BatchError(f"{shard} is damaged. Delete it, and its files will be read again.") from None

    def add(self, lines: list[bytes]) -> None:
        number, data = max(self.numbers, default=0) + 1, b"".join(lines)
        if not self._is_jsonl:
            # By this mark, a run whose write got no answer tells its own shard from another run's.
            data = _parquet(_table(data, SCHEMA).replace_schema_metadata({"sunray": uuid.uuid4().hex}))
        self._write(number, data, only_new=True)
        self.numbers.append(number)

    def replace_rows(self, number: int, lines: Mapping[str, bytes]) -> None:
        """In one write, so that each file has either its old row or its new one. An empty line removes a path's row."""
        new = b"".join(lines.values())
        with self._destination.open(self._path(number)) as file:
            if self._is_jsonl:
                data = b"".join(line for line in file if json.loads(line)["path"] not in lines) + new
            else:
                kept = pq.ParquetFile(file).read().filter(~pc.field("path").isin(list(lines)))
                data = _parquet(pa.concat_tables([kept, _table(new, kept.schema)]) if new else kept)
        self._write(number, data)

    def _write(self, number: int, data: bytes, only_new: bool = False) -> None:
        try:
            self._destination.write(self._path(number), data, only_new)
        except FileExistsError:
            raise BatchError(f"Another run is writing to {self._destination.location}, so this one stops.") from None
        except Exception as error:  # Each filesystem has errors of its own.
            raise BatchError(f"{self._destination.location} takes no results: {cause_of(error)}") from None

    def _path(self, number: int) -> str:
        return f"{self._folder}part-{number:06}.{'jsonl' if self._is_jsonl else 'parquet'}"


def _table(lines: bytes, schema: pa.Schema) -> pa.Table:
    """An earlier release's shard has fewer fields, and keeps to them: DuckDB expects the first shard's in all."""
    whole = pyarrow.json.ReadOptions(block_size=len(lines), use_threads=False)  # No row may span two blocks.
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    return pyarrow.json.read_json(pa.BufferReader(lines), whole, parsing)


def _parquet(table: pa.Table) -> bytes:
    pq.write_table(table, file := io.BytesIO(), compression="zstd")
    return file.getvalue()
