"""The store as several ingresses see it, on a disk, in memory and in a bucket."""

import asyncio
import os
import random
import time
import uuid
from functools import partial

import fsspec
import pytest
import s3fs

from deployments.errors import Refusal
from deployments.options import Options
from deployments.results import Page
from serve_app.files.spool import from_start
from serve_app.jobs import files
from serve_app.jobs.job import Job
from serve_app.jobs.records import Records
from serve_app.jobs.store import Store
from serve_app.pipeline.callers import INSIDER


@pytest.fixture(params=["folder", "memory", pytest.param("s3", marks=pytest.mark.slow)])
def url(request, tmp_path):
    if request.param == "s3":
        return request.getfixturevalue("bucket")
    return str(tmp_path / "a [store]") if request.param == "folder" else f"memory://{uuid.uuid4().hex}"


def a_job():
    return Job(options=Options(), format="json", model="any", page_count=2)


async def kept(store, kind):
    """The folders that hold anything. SeaweedFS lists an emptied one for a while."""
    return {name for name in await store.names(kind) if await store.names(f"{kind}/{name}")}


def test_what_one_ingress_stores_another_finds(url):
    async def run():
        one, other, job = Records(Store(url, 60)), Records(Store(url, 60)), a_job()
        page = Page(number=2, width=1, height=1, model="any", markdown="Zwei")
        assert await other.queue() == []
        await one.add(job, b"file")
        await one.save(job, page)
        assert (await other.find(job.id, INSIDER), await other.queue()) == ((job, "queued", None), [job.entry])
        assert (await other.finished(job), await other.page(job, 2)) == ({2}, page)
        await other.erase(job)
        assert (await kept(one.store, "jobs"), await one.queue()) == (set(), [])

    asyncio.run(run())


def test_only_what_has_ended_expires(url, monkeypatch):
    async def run():
        records = Records(store := Store(url, 60))
        ended, waiting, file = a_job(), a_job(), files.File(name="a.pdf", size=4)
        for job in (ended, waiting):
            await records.add(job, b"file")
        await records.end(ended, None)
        await records.dequeue(ended.entry)
        await store.create("files", file, b"file")
        for stray in ("f" * 32, "holiday photos"):
            await store.make_folder(f"jobs/{stray}")
            await store.write(f"jobs/{stray}/page-1.json", b"{}")

        async def left():
            await store.sweep("jobs", records.look_up)
            await store.sweep("files", partial(files.look_up, store))
            return await kept(store, "jobs") | await kept(store, "files")

        assert await left() == {ended.id, waiting.id, file.id, "f" * 32, "holiday photos"}
        monkeypatch.setattr(time, "time", lambda: waiting.created_at + 10**6)
        assert await left() == {waiting.id, "holiday photos"}

    asyncio.run(run())


def test_a_large_file_comes_back_whole(url, tmp_path):
    (source := tmp_path / "large").write_bytes(data := random.Random(0).randbytes(20 * 2**20))

    async def run():
        store, file = Store(url, 60), files.File(name="large", size=len(data))
        with source.open("rb") as upload:
            await store.create("files", file, upload)
        with from_start(await files.content(store, await files.find(store, file.id, INSIDER))) as stored:
            return stored.read()

    assert asyncio.run(run()) == data


def test_a_write_into_a_folder_that_has_gone_does_not_pass_for_done(tmp_path):
    with pytest.raises(Refusal, match="`store` cannot be used"):
        asyncio.run(Store(str(tmp_path), 60).write("jobs/gone/page-1.json", b"{}"))


def test_what_a_killed_write_has_left_is_swept_and_a_write_in_hand_is_not(tmp_path):
    parts = [tmp_path / name for name in ("queue/a.1.part", "jobs/b/data.2.part", "queue/c.3.part")]
    for part in parts:
        part.parent.mkdir(parents=True, exist_ok=True)
        part.touch()
    for part in parts[:2]:
        os.utime(part, (0, 0))
    asyncio.run(Store(str(tmp_path), 60).sweep_parts())
    assert list(tmp_path.rglob("*.part")) == parts[2:]


@pytest.mark.slow
def test_a_bucket_that_does_not_exist_is_named_and_not_made(bucket):
    Store(bucket, 60).check_bucket()
    store = Store("s3://no-such-bucket/sunray", 60)
    with pytest.raises(RuntimeError, match="no-such-bucket"):
        store.check_bucket()


@pytest.mark.slow
@pytest.mark.parametrize("is_quiet", [False, True], ids=["with an error", "with 200 and a list of errors"])
def test_a_delete_that_the_bucket_refuses_is_a_refusal(bucket, monkeypatch, is_quiet):
    async def refuse_quietly(*_, **__):
        return []

    asyncio.run(Records(Store(bucket, 60)).add(job := a_job(), b"file"))
    if is_quiet:  # As Amazon's does, and s3fs passes that over.
        monkeypatch.setattr(s3fs.S3FileSystem, "_bulk_delete", refuse_quietly)
    else:
        monkeypatch.setitem(fsspec.config.conf, "s3", {"key": "reader", "secret": "reader"})
    records = Records(Store(bucket, 60))
    with pytest.raises(Refusal, match="`store` cannot be used"):
        asyncio.run(records.erase(job))
    assert asyncio.run(records.find(job.id, INSIDER))[0] == job


def test_a_store_that_cannot_be_written_is_a_refusal(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Refusal, match="`store` cannot be used"):
        asyncio.run(Records(Store(str(tmp_path / "file"), 60)).add(a_job(), b"file"))
