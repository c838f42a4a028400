from functools import partial

import pytest

from deployments.settings import Settings
from serve_app.app import with_engine
from tests.playback import Director, Playback


@pytest.fixture(scope="session")
def director(cluster):
    return Director()


@pytest.fixture
def script(director):
    director.reset()
    yield director
    director.release()


@pytest.fixture(scope="session")
def playing_back(director):
    """Makes the application for some settings, with Surya's answers played back."""
    return lambda **settings: with_engine(Settings(**settings), partial(Playback, director.actor))


@pytest.fixture(scope="session")
def surya(cluster, playing_back):
    with cluster.running(playing_back(gpus_per_replica=0, pages_in_flight=4), "surya") as service:
        yield service
