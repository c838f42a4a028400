import pytest
import yaml

from tests.conftest import ROOT


@pytest.fixture(scope="session")
def shipped():
    """Loads a config of ours, and returns it with its one application."""

    def load(name):
        config = yaml.safe_load((ROOT / "configs" / name).read_text())
        return config, config["applications"][0]

    return load
