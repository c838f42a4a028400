from concurrent.futures import ThreadPoolExecutor

from ray import serve

from tests.playback import grey_pdf
from tests.service import Service, wait_until

WARM_UP = 255


def test_a_replica_has_its_gpu_and_is_healthy_only_while_its_engine_is_warm_and_alive(cluster, playing_back, script):
    service = Service("mortal", f"http://127.0.0.1:{cluster.http_port}/mortal")
    script.reset(held=[WARM_UP])
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(serve.run, playing_back(), name="mortal", route_prefix="/mortal")
        try:
            wait_until(lambda: script.greys_asked() == [WARM_UP])
            assert wait_until(lambda: service.health() not in (None, 404) and service.health()) == 503
        finally:
            script.release()
        starting.result()
    assert service.http.get("/health").json() == {"status": "healthy", "model": "datalab-to/surya-ocr-2"}
    assert script.seen("gpus") == ["0"]

    script.set_dead(True)
    wait_until(lambda: service.health() == 503)
    script.set_dead(False)
    wait_until(lambda: service.health() == 200)
    assert script.greys_asked() == [WARM_UP, WARM_UP]
    assert service.pages(grey_pdf(10))[0]["markdown"] == "grey 10"
    serve.delete("mortal")
