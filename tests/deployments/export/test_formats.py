"""A format is one module and one line in `FORMATS`."""

import pytest
from bs4 import BeautifulSoup

from deployments.export import FORMATS
from tests import samples
from tests.service import sunray

pytestmark = pytest.mark.slow

NOTE = samples.pdf("The ferry leaves at nine")


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_a_request_a_job_the_command_and_the_web_page_all_have_it(embedded, tmp_path, format):
    answer, result = embedded.post(NOTE, format=format.name), embedded.result(embedded.submit(NOTE), format=format.name)
    (tmp_path / "note.pdf").write_bytes(NOTE)
    sunray("read", "note.pdf", "-o", "out", "--format", format.name, "--url", embedded.url, cwd=tmp_path, check=True)
    bodies = [answer.content, result.content, (tmp_path / f"out/note{format.suffix}").read_bytes()]
    if format.write_page:  # A streamed page has its reader's heading, and the others have the document's.
        bodies[0] = bodies[0].replace(b"## ", b"# ").replace(b"h2>", b"h1>").replace(b'"font"', b'"level":1,"font"')

    assert {response.headers["content-type"].partition(";")[0] for response in (answer, result)} == {format.media_type}
    assert len({body.partition(b"/ID")[0] for body in bodies}) == 1  # Each PDF that is written gets a new ID.
    page = BeautifulSoup(embedded.http.get("/", headers={"Accept": "text/html"}).text, "html.parser")
    assert page.select_one(f"#downloads [data-format={format.name}]").text == format.title
