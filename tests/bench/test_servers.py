import psutil
import pytest

from bench import servers
from bench.compare.sides import config


def test_a_failed_start_is_noticed_and_leaves_no_process():
    before = set(psutil.Process().children())
    with pytest.raises(servers.FailedStart, match="Extra inputs"), servers.sunray(config("serve_app:build", replica=2)):
        pass
    assert set(psutil.Process().children()) <= before
