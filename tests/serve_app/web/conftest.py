import pytest

from tests import browser


@pytest.fixture(scope="package", autouse=True)
def one_browser(private_home):
    with browser.chromium():
        yield
