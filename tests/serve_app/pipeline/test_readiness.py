from concurrent.futures import ThreadPoolExecutor

from ray import serve

from deployments.settings import Settings
from serve_app.app import with_engine
from serve_app.version import VERSION
from tests.directors import RayDirector
from tests.playback import grey_pdf
from tests.service import Service, wait_until

WARM_UP = 255


def test_a_replica_has_its_gpu_and_is_healthy_only_while_its_engine_is_warm_and_alive(cluster):
    script = RayDirector()  # Of its own, or every other service would die too.
    application = with_engine(Settings(), script.make_engine())
    service = Service("mortal", f"http://127.0.0.1:{cluster.http_port}/mortal")
    script.reset(held=[WARM_UP])
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(serve.run, application, name="mortal", route_prefix="/mortal")
        try:
            wait_until(lambda: script.greys_asked() == [WARM_UP])
            assert wait_until(lambda: service.health() not in (None, 404) and service.health()) == 503
        finally:
            script.release()
        starting.result()
    assert service.http.get("/health").json() == {
        "status": "healthy",
        "version": VERSION,
        "engine": "vllm",
        "model": "datalab-to/surya-ocr-2",
        "model_loaded": True,
        "model_path": "datalab-to/surya-ocr-2",
        "cuda_available": True,
        "cuda_device_count": 1,
        "self_test": "passed",
        "warnings": [],
    }
    assert script.seen("gpus") == ["0"]

    script.reset(held=[WARM_UP])
    script.set_dead(True)
    wait_until(lambda: service.health() == 503)
    assert service.http.get("/v1/api/ai/suya_ocr_vllm/health").json()["code"] == 503
    script.set_dead(False)
    script.release()
    wait_until(lambda: service.health() == 200)
    assert script.greys_asked() == [WARM_UP]
    assert service.pages(grey_pdf(10))[0]["markdown"] == "grey 10"
    serve.delete("mortal")
