"""What the engine is given. tests/real_vllm shows what vLLM does with it."""

import pytest

from deployments.inference.models.surya import PAGE
from tests import samples

BROKEN = samples.laid_out(
    ((20, 20, 280, 140), "<p>The ﬁrst ferry leaves the har-<br>bour at nine</p>"), size=(300, 150)
)
SCAN = samples.saved(samples.scan(samples.pdf("A scanned line")))


def drafts(service, script, data, **query):
    script.reset()
    assert {page["model"] for page in service.pages(data, **query)} == {"datalab-to/surya-ocr-2"}
    assert all(asked.prompt.messages[0].parts == (None, asked.text) for asked in script.seen("asked"))
    return sorted(asked.prompt.draft for asked in script.seen("asked") if asked.text == PAGE or asked.prompt.draft)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["text_layer", "ocr"])
def test_each_page_brings_its_own_draft(playing_back_in_process, script, source):
    with playing_back_in_process("drafting", drafts=source) as service:
        first, second = sorted(
            drafts(service, script, samples.pdf("Alpha page", "Beta page")), key=lambda d: "Beta" in d
        )
        assert ("Alpha" in first, "Beta" in first, "Beta" in second, "Alpha" in second) == (True, False, True, False)
        assert "The first ferry leaves the harbour at nine" in drafts(service, script, BROKEN)[0]
        [scanned] = drafts(service, script, SCAN)
        assert "A scanned line" in scanned if source == "ocr" else scanned == ""
        assert drafts(service, script, BROKEN, mode="layout") == []


def test_there_are_no_drafts_by_default(surya, script):
    assert drafts(surya, script, BROKEN) == [""]
