import threading
import time

import psutil
import pytest

from bench.compare.contenders import Peer
from bench.compare.interleave import Contender, interleave
from tests.service import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def peers():
    with Peer() as first, Peer() as second:
        yield first, second


def is_stopped(peer):
    return peer.process.status() == psutil.STATUS_STOPPED


def test_contenders_take_turns_within_a_round_and_only_one_runs_at_a_time(peers):
    first, second = peers
    second_has_run = threading.Event()

    def outlast_a_turn():
        wait_until(lambda: is_stopped(second))
        assert second_has_run.wait(60)
        first.run(time.time)

    def interrupt():
        wait_until(lambda: is_stopped(first))
        second.run(time.time)
        second_has_run.set()

    contenders = {
        "first": Contender(outlast_a_turn, 1, [first.process]),
        "second": Contender(interrupt, 1, [second.process]),
    }
    speeds = interleave(contenders, 1)
    assert {name: len(rounds) for name, rounds in speeds.items()} == {"first": 1, "second": 1}
    assert not any(map(is_stopped, peers))


def test_a_contender_that_fails_ends_the_benchmark_and_leaves_nothing_stopped(peers):
    first, second = peers
    contenders = {
        "first": Contender(lambda: first.run(int, "not a number"), 1, [first.process]),
        "second": Contender(lambda: second.run(time.time), 1, [second.process]),
    }
    with pytest.raises(ValueError, match="not a number"):
        interleave(contenders, 1)
    assert not any(map(is_stopped, peers))
