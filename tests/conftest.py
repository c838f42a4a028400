import os
from pathlib import Path

# Ray reads these when it is imported. The second keeps it on 127.0.0.1, on Linux too.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
os.environ["RAY_SERVE_METRICS_EXPORT_INTERVAL_MS"] = "2000"
os.environ["VLLM_HOST_IP"] = "127.0.0.1"

import hypothesis
import pytest
import ray
from ray import serve

from bench.servers import free_port
from deployments.settings import Settings
from serve_app.app import with_engine
from tests import browser, in_process, s3
from tests.directors import Director, RayDirector
from tests.service import Cluster

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
hypothesis.settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker("ray")
        if {"embedded", "tab", "bucket"}.intersection(item.fixturenames):
            item.add_marker("slow")
    # Those on Ray go last. Once it runs, its timers take a good part of a small machine.
    items.sort(key=lambda item: bool(item.get_closest_marker("ray")))


@pytest.fixture(scope="session")
def private_home(tmp_path_factory):
    """A home in which Ray finds a cluster file, and so does not ask the clouds' metadata servers where it is."""
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")))
        patch.setenv("HOME", str(home))
        patch.delenv("XDG_DATA_HOME", raising=False)
        yield home


@pytest.fixture(scope="session")
def cluster(private_home):
    """One Ray for every test that is marked `ray`. Its CPUs and GPU are only counted, so any machine will do."""
    cluster = Cluster(http_port=free_port())
    ray.init(
        address="local",
        num_cpus=12,
        num_gpus=1,
        include_dashboard=False,
        object_store_memory=2**30,
        _system_config={"prestart_worker_first_driver": False, "enable_worker_prestart": False},
    )
    serve.start(http_options={"host": "127.0.0.1", "port": cluster.http_port})
    yield cluster
    serve.shutdown()
    ray.shutdown()


@pytest.fixture(scope="session")
def s3_environment(tmp_path_factory):
    """Of one S3 server for all tests, since it takes its first object only after many seconds."""
    with s3.server(tmp_path_factory.mktemp("s3")) as environment:
        yield environment


@pytest.fixture(scope="session")
def model_outputs():
    """Real answers of the models. They are not ours to ship, so most checkouts lack them."""
    folder = ROOT.parent / "shared/model_outputs"
    if not folder.is_dir():
        pytest.skip("there is no ../shared/model_outputs")
    return folder


def on_ray(request):
    """A test that is marked `ray`, or uses the `cluster`, gets its services on Ray. Others get them in process."""
    return bool(request.node.get_closest_marker("ray"))


@pytest.fixture(scope="session")
def local_director():
    return Director()


@pytest.fixture(scope="session")
def ray_director(cluster):
    return RayDirector()


@pytest.fixture
def script(request, local_director):
    director = request.getfixturevalue("ray_director") if on_ray(request) else local_director
    director.reset()
    yield director
    director.release()
    director.reset()  # A service that starts before the next test takes its self-test from this script.


@pytest.fixture(scope="session")
def playing_back(ray_director):
    """Makes the Serve application for some settings, with the model's answers played back."""
    return lambda **settings: with_engine(Settings(**settings), ray_director.make_engine())


@pytest.fixture(scope="session")
def playing_back_in_process(private_home, local_director):
    """Runs the same in this process."""

    def run(name, **settings):
        chosen = Settings(engine="vllm", gpus_per_replica=0, **settings)
        app = in_process.application(chosen, local_director.make_engine(), name=name)
        return in_process.running(app, name)

    return run


@pytest.fixture(scope="session")
def surya_on_ray(cluster, playing_back):
    with cluster.running(
        playing_back(gpus_per_replica=0, pages_in_flight=4, list_without_key=True), "surya"
    ) as service:
        yield service


@pytest.fixture(scope="session")
def surya_in_process(playing_back_in_process):
    with playing_back_in_process("local-surya", list_without_key=True) as service:
        yield service


@pytest.fixture
def surya(request):
    return request.getfixturevalue("surya_on_ray" if on_ray(request) else "surya_in_process")


@pytest.fixture(scope="session")
def embedded(private_home):
    with in_process.running(
        in_process.application(Settings(engine="embedded"), name="embedded"), "embedded"
    ) as service:
        yield service


@pytest.fixture(scope="module")
def printed(private_home):
    with browser.printer() as printed:
        yield printed


@pytest.fixture
def tab(private_home):
    with browser.tab() as tab:
        yield tab
