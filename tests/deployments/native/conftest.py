import pytest

from tests.deployments.native.files import saved


@pytest.fixture
def read(surya, script):
    """The pages of a library's document, deck or workbook."""
    return lambda file, **options: surya.pages(saved(file), **options)
