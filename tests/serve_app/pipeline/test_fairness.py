"""One caller's trouble is not another's."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest

from deployments.rasterizer import deployment, open_files
from deployments.settings import Settings
from serve_app.pipeline.workers import ReplicaLost
from tests import in_process, samples
from tests.playback import grey_pdf
from tests.service import client, image, wait_until

POISON = 20


@pytest.fixture
def crashes(monkeypatch, script):
    """Each try at the poisoned page loses its replica. From the third on, it first asks the engine."""
    read, tries = in_process.ModelReader.read, []

    async def read_or_crash(self, raster, request):
        if raster.pixels.array[0, 0, 0] != POISON:
            return await read(self, raster, request)
        tries.append(raster.number)
        if len(tries) > 2:
            await read(self, raster, request)
        raise ReplicaLost

    monkeypatch.setattr(in_process.ModelReader, "read", read_or_crash)
    return tries


def test_other_documents_are_read_while_a_crashed_page_is_tried_alone(playing_back_in_process, crashes, script):
    script.reset(held=[POISON])
    with playing_back_in_process("crashing") as service, ThreadPoolExecutor() as pool:
        crashing = pool.submit(service.pages, grey_pdf(POISON, *range(30, 50)))
        wait_until(lambda: POISON in script.greys_asked())
        try:
            assert pool.submit(service.pages, grey_pdf(10)).result(60)[0]["markdown"] == "grey 10"
        finally:
            script.release()
        assert [bool(page["error"]) for page in crashing.result()] == [True] + [False] * 20


def test_an_sdk_does_not_send_a_crashing_page_again(playing_back_in_process, crashes):
    messages = [{"role": "user", "content": [image(grey_pdf(POISON))]}]
    with playing_back_in_process("crashing") as service, pytest.raises(openai.InternalServerError):
        client(service).with_options(max_retries=2).chat.completions.create(model="sunray", messages=messages)
    assert len(crashes) == 4


@pytest.mark.slow
def test_only_so_many_pdfs_are_written_at_once(playing_back_in_process, script, monkeypatch):
    writing, most, lock = set(), [], threading.Lock()

    async def transform_pdf(self, key, data, transform):
        with lock:
            writing.add(key.id)
            most.append(len(writing))
        await script.actor.pause.remote()
        writing.remove(key.id)
        return b"%PDF-"

    monkeypatch.setattr(in_process.LocalWorkers, "transform_pdf", transform_pdf)
    script.reset(held=["pause"])
    with playing_back_in_process("writing", max_pdf_writers=1) as service, ThreadPoolExecutor() as pool:
        requests = [pool.submit(service.post, samples.pdf(""), format="pdf") for _ in range(3)]
        wait_until(lambda: most)
        service.pages(samples.pdf(*[""] * 20))  # These queue behind the three, which are then all ready to be written.
        script.release()
        assert [request.result().status_code for request in requests] == [200] * 3
    assert most == [1] * 3


def test_the_rasterizer_keeps_images_by_their_pixels(monkeypatch):
    monkeypatch.setattr(open_files, "_BYTES", 10**7)
    monkeypatch.setattr(open_files, "_MIN_WEIGHT", 1)
    rasterizer = deployment.Rasterizer(Settings())

    def kept_of(count, side):
        data = memoryview(samples.saved(samples.photo((side, side))))
        for number in range(count):
            in_process.start(
                rasterizer.open(deployment.DocumentKey(f"{side} {number}", None), np.asarray(data))
            ).result()
        return sum(id.startswith(f"{side} ") for id in rasterizer._files._files)

    assert (kept_of(20, 100), kept_of(5, 1000), kept_of(2, 2000)) == (20, 2, 1)
