"""The calls that most tests make in this process give the same on Ray."""

import io

import openai
import pytest
from PIL import Image

from tests import samples
from tests.playback import div, grey_pdf
from tests.service import chat, image

pytestmark = pytest.mark.ray

SURYA = "datalab-to/surya-ocr-2"
NOTE = samples.saved(samples.scan(samples.pdf("Harbour dues", size=(400, 200))).rotate(90, expand=True))
ANSWER = div("<p>Harbour dues</p>", bbox="25 200 550 350") + div("", "Image", "600 500 900 900")


@pytest.mark.parametrize("format", ["json", "ndjson", "markdown"])
def test_a_page_with_a_pre_pass_and_figures_is_the_same(surya, script, surya_in_process, local_director, format):
    for director in script, local_director:
        director.reset({255: ANSWER})
    options = {"format": format, "lines": True, "auto_rotate": True, "pictures": True}
    on_ray = surya.post(NOTE, **options).text
    assert on_ray == surya_in_process.post(NOTE, **options).text
    assert "Harbour dues" in on_ray and "data:image/jpeg" in on_ray


def test_a_job_s_page_is_previewed(surya, script):
    job = surya.submit(grey_pdf(10))
    assert Image.open(io.BytesIO(surya.http.get(f"{job}/pages/1/image").content)).size == (288, 288)
    assert surya.result(job).status_code == 200


def test_a_replica_s_refusal_reaches_the_caller(surya, script):
    script.reset(unpreparable=[50])
    with pytest.raises(openai.BadRequestError, match="refused an image"):
        chat(surya, SURYA, image(grey_pdf(50)))
    assert surya.post(b"words").json()["error"]["code"] == "unknown_format"
