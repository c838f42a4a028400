import pytest


@pytest.fixture
def read(surya, script):
    def read(data, answer, **options):
        script.reset(dict.fromkeys(range(256), answer))
        [page] = surya.pages(data, **options)
        assert page["blocks"]
        return page

    return read
