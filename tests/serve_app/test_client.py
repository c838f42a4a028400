import hashlib
import re
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from bench.servers import free_port
from deployments.errors import Refusal
from deployments.export import FORMATS
from deployments.results import Chunk, Document
from serve_app.client import Broken, Client, Unreachable
from tests import samples
from tests.playback import div, grey_pdf
from tests.service import http_server

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture
def service(playing_back_in_process, tmp_path, script):
    with playing_back_in_process("client", store=str(tmp_path / "store"), list_without_key=True) as service:
        yield service


@pytest.fixture
def proxy(service):
    """Passes calls on, but meets its `faults` first: a status of its own, or the number of lines that get through."""
    state = SimpleNamespace(faults=[], paths=[], checks=0, away_for=0)

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            state.checks += 1
            self.send_response(200 if state.checks > state.away_for else 404)
            self.end_headers()

        def do_POST(self):
            body, fault = b"", state.faults.pop(0) if state.faults else None
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
            state.paths.append(self.path)
            if isinstance(fault, str):
                return self.send_error(int(fault))
            key = {name: value for name, value in self.headers.items() if name == "Idempotency-Key"}
            answer = service.http.post(self.path, content=body, headers=key)
            self.send_response(answer.status_code)
            for name in ("x-model", "x-page-count", "x-sha256"):
                self.send_header(name, answer.headers.get(name, ""))
            self.send_header("content-length", len(answer.content))
            self.end_headers()
            return self.wfile.write(b"".join(answer.content.splitlines(keepends=True)[:fault]))

    with http_server(Proxy) as port, Client(f"127.0.0.1:{port}") as state.client:
        yield state


def test_it_reads_streams_and_exports_what_the_service_would(service, script, tmp_path):
    script.reset({10: div("<p>Größe\u2028价格</p>"), 20: ValueError("no good")})
    (path := tmp_path / "scan.pdf").write_bytes(data := grey_pdf(10, 20, 30))
    client, counts = Client(service.url), []
    document = client.read(path, progress=lambda *count: counts.append(count), notices="omit")
    assert document.model_dump(mode="json") == service.post(data, notices="omit").json()
    assert counts == [(1, 3), (2, 3), (3, 3)]
    assert [(page.number, page.error) for page in client.stream(str(path), pages="2-")] == [(2, "no good"), (3, None)]
    assert client.export(data, "text", pages="3") == service.post(data, format="text", pages="3").content


def test_chunks_name_their_file_whichever_way_they_come(service, script):
    script.reset({10: div("<p>The same words</p>"), 20: ValueError("no good")})
    client, data, other = Client(service.url), grey_pdf(10, 20), grey_pdf(10, 20, 30)
    found = client.chunks(data)
    assert [(chunk.index, chunk.sha256) for chunk in found] == [(n, hashlib.sha256(data).hexdigest()) for n in (0, 1)]
    job = client.wait(client.submit(data).id)
    for lines in (
        client.export(data, "chunks"),
        client.export_result(job.id, "chunks"),
        FORMATS["chunks"].write(Document.model_validate_json(client.export(data, "json")), None),
    ):
        assert [Chunk.model_validate_json(line) for line in lines.splitlines()] == found
    alike = client.chunks(other, pages="1-2")
    assert [chunk.text for chunk in alike] == [chunk.text for chunk in found]
    assert not {chunk.id for chunk in alike} & {chunk.id for chunk in found}


def test_it_follows_a_job_from_start_to_end(service, script):
    script.reset({20: ValueError("no good")}, held=[10])
    client = Client(service.url)
    job = client.submit(grey_pdf(10, 20), name="Größe", format="markdown")
    with pytest.raises(TimeoutError):
        client.wait(job.id, timeout_s=0)
    script.release()
    assert client.wait(job.id).pages_failed == 1
    script.reset()
    client.wait(client.retry(job.id).id)
    assert client.export_result(job.id) == b"grey 10\n\ngrey 20\n"
    assert client.result(job.id).pages[1].markdown == client.page(job.id, 2).markdown == "grey 20"
    assert [each.name for each in client.jobs("done")] == ["Größe"]
    client.delete(job.id)
    assert list(client.jobs()) == []


def test_a_refusal_has_its_code_and_a_password_gets_through(service):
    locked = samples.locked_pdf("Confidential", "hünter2")
    with pytest.raises(Refusal) as refused:
        Client(service.url).read(locked)
    assert refused.value.code == "password_required"
    assert Client(service.url).read(locked, password="hünter2").page_count == 1


def test_after_a_break_only_the_missing_pages_are_asked_for(proxy):
    proxy.faults = ["503", 1, "429", 2]
    document = proxy.client.read(grey_pdf(10, 20, 30, 40, 50, 60), pages="1-2,4-")
    assert [page.markdown for page in document.pages] == [f"grey {grey}" for grey in (10, 20, 40, 50, 60)]
    assert "pages=5-6&" in proxy.paths[-1]


def test_a_submission_whose_answer_is_lost_makes_one_job(proxy, service):
    proxy.faults = [0, "502"]
    job = proxy.client.submit(grey_pdf(10))
    assert (len(proxy.paths), [each["id"] for each in service.listed()["jobs"]]) == (3, [job.id])


def test_it_waits_for_a_service_that_is_restarting(proxy):
    proxy.faults, proxy.away_for = [0, "404"], 2
    assert (proxy.client.read(grey_pdf(10)).pages[0].markdown, proxy.checks) == ("grey 10", 3)


def test_it_gives_up_and_says_why(proxy):
    proxy.faults = [0] * 3 + ["500"]
    with pytest.raises(Broken):
        proxy.client.read(grey_pdf(10))
    with pytest.raises(Refusal, match="answered 500"):
        proxy.client.read(grey_pdf(10))
    assert len(proxy.paths) == 4
    with pytest.raises(Unreachable):
        Client(f"127.0.0.1:{free_port()}", wait_s=0).status("1")


def test_the_example_in_the_docs_runs(embedded, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.DOTALL)[1]
    exec(example.replace("http://127.0.0.1:8000", embedded.url), {})
    assert capsys.readouterr().out.count("Invoice 2041") == 3
