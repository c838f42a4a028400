"""A batch here leaves only when it is full, so the three pages of each test are sure to share one."""

import pytest

from tests.playback import grey_pdf
from tests.service import wait_until


@pytest.fixture(scope="module")
def batched(cluster, playing_back):
    application = playing_back(gpus_per_replica=0, max_batch_size=3, batch_wait_timeout_s=300)
    with cluster.running(application, "batched") as service:
        yield service


def read_apart(service, *greys):
    return [service.handle.read.remote(grey_pdf(grey)) for grey in greys]


def markdown(response):
    return response.result(timeout_s=60).pages[0].markdown


def test_a_short_page_returns_before_the_long_one_in_its_batch(batched, script):
    script.reset(held=[10])
    long, short, other = read_apart(batched, 10, 20, 30)

    assert (markdown(short), markdown(other)) == ("grey 20", "grey 30")
    assert script.seen("batches") == [[10, 20, 30]]
    script.release(10)
    assert markdown(long) == "grey 10"


def test_the_next_batch_does_not_wait_for_a_long_page(batched, script):
    script.reset(held=[10])
    first = batched.handle.read.remote(grey_pdf(10, 20, 30))
    wait_until(lambda: script.seen("batches"))

    assert [page["markdown"] for page in batched.pages(grey_pdf(40, 50, 60))] == ["grey 40", "grey 50", "grey 60"]
    script.release(10)
    assert markdown(first) == "grey 10"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"answers": {20: RuntimeError("out of luck")}}, "out of luck"),
        ({"unpreparable": [20]}, "the processor refused an image"),
    ],
)
def test_a_failing_page_leaves_its_batch_unharmed(batched, script, fault, cause):
    script.reset(**fault)
    pages = batched.pages(grey_pdf(10, 20, 30))

    assert script.seen("batches")[0] == [10, 20, 30]
    assert [(page["markdown"], page["error"]) for page in pages] == [("grey 10", None), ("", cause), ("grey 30", None)]


def test_identical_pages_are_read_once(batched, script):
    pages = batched.pages(grey_pdf(10, 20, 10))
    assert [(page["number"], page["markdown"]) for page in pages] == [(1, "grey 10"), (2, "grey 20"), (3, "grey 10")]
    assert sorted(script.greys_asked()) == [10, 20]


def test_cancelling_aborts_a_page_unless_another_caller_wants_the_same(batched, script):
    script.reset(held=[10, 20])
    gone, staying, alone = read_apart(batched, 10, 10, 20)
    wait_until(lambda: len(script.seen("asked")) == 2)

    gone.cancel()
    alone.cancel()
    wait_until(lambda: script.seen("aborted"))
    script.release(10)
    assert markdown(staying) == "grey 10"
    assert script.seen("aborted") == [20]
