import sys

import psutil
import pytest

from bench import servers
from bench.compare.contenders import config
from serve_app.cli.servers import running


def test_a_failed_start_is_noticed_and_leaves_no_process():
    before = set(psutil.Process().children())
    with pytest.raises(servers.FailedStart, match="Extra inputs"), servers.sunray(config("serve_app:build", replica=2)):
        pass
    assert set(psutil.Process().children()) <= before


def test_a_failed_start_shows_a_cause_that_is_far_from_the_end_of_its_log():
    command = [sys.executable, "-c", "print('out of memory', *range(10_000))"]
    with pytest.raises(servers.FailedStart, match="out of memory"), running("It", command, servers.free_port(), {}):
        pass
