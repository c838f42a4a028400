"""Making a source, and reading a destination as its users do."""

import json

import fsspec
import pandas as pd

from deployments.options import Options
from serve_app.batch.order import Order
from serve_app.batch.run import planned
from serve_app.batch.sources import Listing
from serve_app.cli.batch_report import BatchReport
from serve_app.cli.batch_run import read_on_ray


def fill(folder, files):
    filesystem, root = _opened(str(folder))
    for name, data in files.items():
        filesystem.pipe_file(f"{root}/{name}", data)
    return folder


def _opened(url):
    return fsspec.url_to_fs(url, use_listings_cache=False, **({} if "://" in url else {"auto_mkdir": True}))


def rows(folder):
    """By name. None may be there twice."""
    filesystem, root = _opened(str(folder))
    found = []
    for shard in filesystem.glob(f"{root}/part-*") + filesystem.glob(f"{root}/_sunray/rows/part-*"):
        with filesystem.open(shard) as file:
            is_jsonl = shard.endswith(".jsonl")
            found += map(json.loads, file) if is_jsonl else json.loads(pd.read_parquet(file).to_json(orient="records"))
    assert len({row["path"] for row in found}) == len(found)
    return {row["name"]: row for row in found}


def results(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {name for file in files if not (name := str(file.relative_to(folder))).startswith("_sunray/")}


def read_on_this_ray(source, out, settings, make_engine, **options):
    """As the command does, on the cluster that the test is connected to. Gives the rows."""
    order, report = Order(str(out), asked=Options(**options)), BatchReport()
    with planned(order, settings, Listing(str(source), str(out), report.warn)) as run:
        read_on_ray(run, order, settings, lambda _: make_engine, report)
    return rows(out)
