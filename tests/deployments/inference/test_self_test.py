import pytest
from ray import serve

from deployments.inference import self_test
from deployments.inference.engines.engine import Answer
from deployments.inference.models.catalog import MODELS
from deployments.settings import Settings
from serve_app.app import with_engine
from tests import answers, samples
from tests.directors import RayDirector
from tests.playback import SELF_TEST, grey_pdf
from tests.service import outcome, wait_until

NONSENSE = answers.div("<p>!!!!!!!!</p>")


@pytest.mark.parametrize("model", MODELS)
def test_a_model_passes_with_most_of_the_words_in_its_own_format(model):
    def failure(text):
        return self_test.failure(MODELS[model], Answer(answers.WRITERS[model](text, (70, 270, 930, 680))))

    assert failure(" ".join(self_test.LINES[:2]).upper()) is None
    assert self_test.LINES[0] in failure(self_test.LINES[0])
    assert "Likely causes" in failure("")


def test_the_page_really_says_its_words(embedded):
    image = self_test.page(MODELS["datalab-to/surya-ocr-2"].sizing.fit((1280, 320))).image()
    [page] = embedded.pages(samples.saved(image))
    assert " ".join(block["text"] for block in page["blocks"]).split() == " ".join(self_test.LINES).split()


def test_a_failure_shows_in_health_and_on_every_page_until_the_replica_is_replaced(cluster):
    script = RayDirector()  # Of its own, since its engine is to die.
    script.reset({SELF_TEST: NONSENSE})
    application = with_engine(Settings(gpus_per_replica=0, self_test="warn"), script.make_engine())
    with cluster.running(application, "doubted") as service:
        health = wait_until(lambda: service.health() == 200 and service.http.get("/health").json())
        assert (health["self_test"], health["warnings"]) == ("failed", [self_test.FAILED.message])
        assert [page["warnings"] for page in service.pages(grey_pdf(10, 20))] == [[self_test.FAILED.message]] * 2

        script.reset(held=[255])
        script.set_dead(True)
        wait_until(lambda: service.health() == 503)
        script.set_dead(False)
        script.release()
        wait_until(lambda: service.http.get("/health").json()["self_test"] == "passed")
        assert service.pages(grey_pdf(10))[0]["warnings"] == []


def test_it_can_be_turned_off_and_so_can_the_cross_check(cluster, playing_back, script):
    script.reset({SELF_TEST: NONSENSE})
    with cluster.running(playing_back(gpus_per_replica=0, self_test=False, cross_check=False), "trusted") as service:
        assert service.http.get("/health").json()["self_test"] == "off"
        assert service.pages(samples.INVOICE.read_bytes())[0]["warnings"] == []


def test_by_default_a_failure_stops_the_start(cluster, playing_back, script):
    script.reset({SELF_TEST: NONSENSE})
    try:
        with pytest.raises(RuntimeError):
            serve.run(playing_back(gpus_per_replica=0), name="strict", route_prefix="/strict")
        message = outcome("strict").deployments["Inference"].message
        assert all(part in message for part in ("failed its self-test", "!!!!!!!!", "float16", "sunray doctor"))
    finally:
        serve.delete("strict")
