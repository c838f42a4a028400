"""Batch on real servers, with the credentials that a team is given, and on a line that fails."""

import json
import os

import fsspec
import pytest
from adlfs import AzureBlobFileSystem
from s3fs import S3FileSystem

from deployments.settings import Settings
from serve_app.batch.order import BatchError, Order
from serve_app.batch.rows import Outcome, Row
from serve_app.batch.run import planned
from serve_app.files.entries import Entry
from tests import s3
from tests.playback import grey_pdf
from tests.serve_app.batch import stores
from tests.serve_app.batch.archives import fill, rows

pytestmark = pytest.mark.slow

FILES = {"a.pdf": grey_pdf(10), "deep/b.pdf": grey_pdf(20)}
SHARD = rb"PUT \S*part-000001"


@pytest.fixture
def use(monkeypatch):
    """Sets variables, which a filesystem reads only when it is made."""

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        S3FileSystem.clear_instance_cache()
        AzureBlobFileSystem.clear_instance_cache()

    yield set_variables
    set_variables()


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, stores.azurite(tmp_path_factory.mktemp("azurite"), patch) as port:
        yield port


@pytest.fixture
def container(azurite, use):
    """Its name. The environment holds a signature for it alone."""
    name = stores.new_container(azurite)
    use(AZURE_STORAGE_CONNECTION_STRING=stores.connection(azurite, name))
    return name


def allow_only_in_and_out(bucket):
    """To `team`, by a policy like that of AWS's guide for a user's own folders. `in/closed` it may only list."""
    name, folders = bucket.split("/")[2], ["sunray/in/*", "sunray/out/*"]
    arn, objects = f"arn:aws:s3:::{name}", ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"]
    keys = [f"{arn}/{folder}" for folder in folders]  # SeaweedFS takes a listing's prefix for its resource.
    statements = [
        {"Action": "s3:ListBucket", "Resource": [arn, *keys], "Condition": {"StringLike": {"s3:prefix": folders}}},
        {"Action": objects, "Resource": keys},
        {"Action": "s3:GetObject", "Resource": f"{arn}/sunray/in/closed/*", "Effect": "Deny"},
    ]
    for_team = {"Effect": "Allow", "Principal": "arn:aws:iam::*:user/team"}
    policy = {"Version": "2012-10-17", "Statement": [for_team | statement for statement in statements]}
    s3.as_admin().call_s3("put_bucket_policy", Bucket=name, Policy=json.dumps(policy))


def as_identity(name):
    return {"AWS_ACCESS_KEY_ID": name, "AWS_SECRET_ACCESS_KEY": name}


@pytest.mark.parametrize("format", ["parquet", "markdown"])
def test_credentials_for_two_prefixes_are_enough(batch, bucket, use, format, capsys):
    source, out = fill(f"{bucket}/in", FILES), f"{bucket}/out"
    allow_only_in_and_out(bucket)
    use(**as_identity("team"))
    with pytest.raises(PermissionError):
        fsspec.filesystem("s3").ls(bucket.split("/")[2])
    assert (batch(source, out, format), batch(f"{source}/**/*.pdf", out, format)) == (0, 0)
    assert "2 done before" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="cannot be used: Access Denied"):
        batch(source, f"{bucket}/elsewhere", format)
    with pytest.raises(SystemExit, match="cannot be listed"):
        batch(f"{bucket}/elsewhere", out, format)


@pytest.mark.parametrize("format", ["parquet", "markdown"])
def test_a_signature_for_one_container_is_enough(batch, script, container, format):
    source, out = fill(f"az://{container}/in", FILES), f"az://{container}/in-texts"
    assert batch(source, out, format) == 0
    assert batch(fill(source, {"a.pdf": grey_pdf(30)}), out, format) == 0
    assert (sorted(script.greys_asked()), rows(out).keys()) == ([10, 20, 30], FILES.keys())


def test_a_missing_container_is_named(batch, azurite, use, tmp_path):
    use(AZURE_STORAGE_CONNECTION_STRING=stores.connection(azurite))
    with pytest.raises(SystemExit, match="no such bucket"):
        batch(fill(tmp_path, FILES), "az://misspelt/out")


def test_files_that_s3_denies_stop_no_run_and_are_read_by_the_next(batch, bucket, use, monkeypatch):
    monkeypatch.setattr("serve_app.batch.run._MAX_OUTAGE", 1)
    source, out = fill(f"{bucket}/in", FILES | {"closed/c.pdf": grey_pdf(30)}), f"{bucket}/out"
    allow_only_in_and_out(bucket)
    use(**as_identity("team"))
    assert batch(source, out) == 1
    assert [name for name, row in rows(out).items() if "could not be fetched" in str(row["error"])] == ["closed/c.pdf"]
    use(**as_identity("sunray"))
    assert (batch(source, out), "grey 30" in rows(out)["closed/c.pdf"]["markdown"]) == (0, True)


def test_files_that_azure_denies_are_read_by_the_next_run(batch, azurite, container, use, tmp_path, monkeypatch):
    monkeypatch.setattr("serve_app.batch.run._MAX_OUTAGE", 1)
    source = fill(f"az://{container}/in", FILES)
    for permission, status in (("l", 1), ("rl", 0)):
        use(AZURE_STORAGE_CONNECTION_STRING=stores.connection(azurite, container, permission))
        assert (batch(source, tmp_path), rows(tmp_path).keys()) == (status, FILES.keys())


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_a_shard_whose_answer_s3_lost_is_not_taken_for_another_run_s(batch, bucket, use, tmp_path, format):
    direct = os.environ["AWS_ENDPOINT_URL"]
    with stores.losing_one_answer(int(direct.rpartition(":")[2]), SHARD) as (port, lost):
        use(AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}")
        assert (batch(fill(tmp_path, FILES), bucket, format), lost.is_set()) == (0, True)
        assert rows(bucket).keys() == FILES.keys()


def test_a_shard_whose_answer_azure_lost_is_not_taken_for_another_run_s(batch, azurite, container, use, tmp_path):
    with stores.losing_one_answer(azurite, SHARD) as (port, lost):
        use(AZURE_STORAGE_CONNECTION_STRING=stores.connection(port, container))
        assert (batch(fill(tmp_path, FILES), f"az://{container}/out"), lost.is_set()) == (0, True)
        assert rows(f"az://{container}/out").keys() == FILES.keys()


def test_of_two_runs_at_once_on_azure_the_second_to_write_stops(container):
    entry, order = Entry("/a.pdf", "a.pdf"), Order(f"az://{container}/out")
    with planned(order, Settings(), [entry]) as first, planned(order, Settings(), [entry]) as second:
        first.write([Outcome.of(Row.of(entry))], print)
        with pytest.raises(BatchError, match="Another run"):
            second.write([Outcome.of(Row.of(entry))], print)
