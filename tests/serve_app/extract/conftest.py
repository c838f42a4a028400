import pytest

from deployments.settings import Settings
from tests import extractor, in_process


@pytest.fixture(scope="package")
def model():
    with extractor.running() as model:
        yield model


@pytest.fixture(scope="package")
def service(playing_back_in_process, model):
    """Its pages are played back too."""
    setting = model.setting | {"max_characters": 2000, "retries": 0}
    with playing_back_in_process("extracting", extractor=setting, cross_check=False) as service:
        yield service


@pytest.fixture(scope="package")
def really_reading(private_home, model):
    app = in_process.application(Settings(engine="embedded", extractor=model.setting), name="really-reading")
    with in_process.running(app, "really-reading") as service:
        yield service
