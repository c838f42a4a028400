"""What a PDF holds besides what is printed on its pages."""

import pymupdf
import pytest

from tests import samples
from tests.rendering import parse, rendered

LINKS = """<p>See the tides <a href="https://example.org/tides?a=1&b=(2)">here</a>, book a berth
<a href="mailto:port@example.org">here</a>, and never click <a href="file:///etc/passwd">this</a>.</p>"""


@pytest.mark.parametrize("text_layer", ["auto", "never"])
def test_links_keep_their_targets_if_they_are_asked_for_and_are_for_the_web(embedded, printed, text_layer):
    data, targets = printed(LINKS), ["https://example.org/tides?a=1&b=%282%29", "mailto:port@example.org"]
    [page] = embedded.pages(data, links=True, text_layer=text_layer)
    for shown in (rendered(page["markdown"]), parse(page["blocks"][0]["html"])):
        assert [(link.get_text(), link["href"]) for link in shown.select("a")] == [("here", url) for url in targets]
    assert "example.org" not in str(embedded.pages(data, text_layer=text_layer))


def test_comments_are_given_as_text_if_they_are_asked_for(embedded):
    with pymupdf.open(stream=samples.pdf("The ferry leaves at nine")) as document:
        document[0].add_text_annot((250, 20), "Ten <b>from</b> May")
        data = document.tobytes()
    assert "Ten <b>from</b> May" in rendered(embedded.pages(data, comments=True)[0]["markdown"]).get_text()
    assert embedded.pages(data)[0]["blocks"][0]["text"] == "The ferry leaves at nine"
    assert "May" not in embedded.pages(data)[0]["markdown"]


@pytest.mark.parametrize(
    ("key", "value", "warning"),
    [("Collection", "<</View/D>>", "portfolio"), ("AcroForm", "<</XFA[(template)(x)]/Fields[]>>", "XFA form")],
)
def test_a_pdf_whose_content_is_not_on_its_pages_says_so(embedded, key, value, warning):
    with pymupdf.open(stream=samples.pdf("Please wait")) as document:
        document.xref_set_key(document.pdf_catalog(), key, value)
        [page] = embedded.pages(document.tobytes())
    assert warning in page["warnings"][0]
