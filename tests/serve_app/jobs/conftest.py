import pytest

from tests import s3


@pytest.fixture(scope="package")
def s3_server(s3_environment):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in s3_environment.items():
            patch.setenv(name, value)
        yield


@pytest.fixture
def bucket(s3_server):
    return s3.new_bucket()


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def store(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path)
