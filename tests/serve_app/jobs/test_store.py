"""The store as several ingresses see it, on a disk and on a store that has no folders."""

import asyncio
import time
import uuid
from functools import partial

import pytest

from deployments.errors import Refusal
from deployments.options import Options
from deployments.results import Page
from serve_app.jobs import files
from serve_app.jobs.records import Job, Records
from serve_app.jobs.store import Store


@pytest.fixture(params=["folder", "memory"])
def url(request, tmp_path):
    return str(tmp_path / "a [store]") if request.param == "folder" else f"memory://{uuid.uuid4().hex}"


def a_job():
    return Job(options=Options(), format="json", model="any", page_count=2)


def test_what_one_ingress_stores_another_finds(url):
    async def run():
        one, other, job = Records(Store(url, 60)), Records(Store(url, 60)), a_job()
        page = Page(number=2, width=1, height=1, model="any", markdown="Zwei")
        assert await other.queue() == []
        await one.add(job, b"file")
        await one.save(job, page)
        assert (await other.find(job.id), await other.queue()) == ((job, "queued", None), [job.entry])
        assert (await other.finished(job), await other.page(job, 2)) == ({2}, page)
        await other.erase(job)
        assert (await one.store.names("jobs"), await one.queue()) == ([], [])

    asyncio.run(run())


def test_only_what_has_ended_expires(url, monkeypatch):
    async def run():
        records = Records(store := Store(url, 60))
        ended, waiting, file = a_job(), a_job(), files.File(name="a.pdf", size=4)
        for job in (ended, waiting):
            await records.add(job, b"file")
        await records.end(ended, None)
        await store.create("files", file, b"file")
        for stray in ("f" * 32, "holiday photos"):
            await store.make_folder(f"jobs/{stray}")
            await store.write(f"jobs/{stray}/page-1.json", b"{}")

        async def left():
            await store.sweep("jobs", records.find)
            await store.sweep("files", partial(files.find, store))
            return {*await store.names("jobs"), *await store.names("files")}

        assert await left() == {ended.id, waiting.id, file.id, "f" * 32, "holiday photos"}
        monkeypatch.setattr(time, "time", lambda: waiting.created_at + 10**6)
        assert await left() == {waiting.id, "holiday photos"}

    asyncio.run(run())


def test_a_store_that_cannot_be_written_is_a_refusal(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Refusal, match="`store` cannot be used"):
        asyncio.run(Records(Store(str(tmp_path / "file"), 60)).add(a_job(), b"file"))
