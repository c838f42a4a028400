"""A receiver checks each call with the library that Standard Webhooks publishes."""

import base64
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import fsspec
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from serve_app.jobs import records, runner, webhooks
from tests.playback import grey_pdf
from tests.service import http_server, wait_until

pytestmark = pytest.mark.slow

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes, for this test.").decode()


@pytest.fixture
def receiver(monkeypatch):
    """It gives its `statuses` in turn, and then the last for ever."""
    monkeypatch.setenv("SUNRAY_WEBHOOK_SECRET", SECRET)
    monkeypatch.setattr(webhooks, "WAITS_S", (0,) * 9)
    monkeypatch.setattr(webhooks, "_POLL_S", 0.05)
    state = SimpleNamespace(statuses=[204], calls=[])

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            status = state.statuses.pop(0) if len(state.statuses) > 1 else state.statuses[0]
            body = self.rfile.read(int(self.headers["content-length"]))
            state.calls.append(SimpleNamespace(path=self.path, body=body, headers=dict(self.headers), status=status))
            if status:  # Or it hangs up.
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

    with http_server(Receiver) as port:
        state.hosts, state.url = [f"127.0.0.1:{port}"], f"http://127.0.0.1:{port}/hook?token=1"
        yield state


def event(call, secret=SECRET):
    return Webhook(secret).verify(call.body, call.headers)


def wait_until_settled(store):
    filesystem, root = fsspec.url_to_fs(store, use_listings_cache=False)
    wait_until(lambda: not filesystem.find(f"{root}/queue") and not filesystem.find(f"{root}/webhooks"))


def test_an_end_is_sent_signed_until_it_is_taken(playing_back_in_process, store, script, receiver):
    receiver.statuses = [500, None, 307, 204]
    with playing_back_in_process("hooks", store=store, allowed_hosts=receiver.hosts) as service:
        job = service.submit(grey_pdf(10), name="Größe", webhook=receiver.url)
        wait_until_settled(store)
        status = service.job(job)
    assert [(call.path, call.status) for call in receiver.calls] == [
        ("/hook?token=1", s) for s in (500, None, 307, 204)
    ]
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == 1
    assert event(receiver.calls[-1]).items() >= {"type": "job.done", "data": status}.items()


def test_a_call_outlives_a_restart(playing_back_in_process, store, script, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "WAITS_S", (0.2,) * 1000)
    monkeypatch.setattr(webhooks, "_TIMEOUT_S", 2)
    receiver.statuses = [503]
    with playing_back_in_process("hooks", store=store, allowed_hosts=receiver.hosts) as service:
        service.submit(grey_pdf(10), webhook=receiver.url)
        wait_until(lambda: receiver.calls)
    receiver.statuses = [200]
    with playing_back_in_process("hooks", store=store, allowed_hosts=receiver.hosts):
        wait_until_settled(store)
    assert (receiver.calls[-1].status, event(receiver.calls[-1])) == (200, event(receiver.calls[0]))


def test_a_job_that_two_ingresses_took_at_once_ends_once(
    playing_back_in_process, tmp_path, script, receiver, monkeypatch
):
    monkeypatch.setattr(records.Lease, "is_held", property(lambda lease: len(takers) > 1))
    monkeypatch.setattr(runner, "_POLL_S", 0.05)
    takers, set_lease = set(), records.Records.set_lease

    async def note_taker(self, job, lease):
        await set_lease(self, job, lease)
        takers.update(filter(None, [lease.owner]))

    monkeypatch.setattr(records.Records, "set_lease", note_taker)
    script.reset(held=[10])
    settings = {"store": str(tmp_path), "allowed_hosts": receiver.hosts}
    with playing_back_in_process("one", **settings) as one, playing_back_in_process("other", **settings):
        one.submit(grey_pdf(10), webhook=receiver.url)
        wait_until(lambda: len(takers) > 1 and script.greys_asked())
        script.release()
        wait_until_settled(str(tmp_path))
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == 1


@pytest.mark.parametrize(("status", "tries"), [(410, 1), (500, 10)])
def test_a_call_is_given_up(playing_back_in_process, tmp_path, script, receiver, status, tries):
    receiver.statuses = [status]
    with playing_back_in_process("hooks", store=str(tmp_path), allowed_hosts=receiver.hosts) as service:
        service.submit(grey_pdf(10), webhook=receiver.url)
        wait_until(lambda: receiver.calls)
        wait_until_settled(str(tmp_path))
    assert len(receiver.calls) == tries


def test_each_end_is_a_message_under_its_key_s_secret(playing_back_in_process, tmp_path, script, receiver, monkeypatch):
    monkeypatch.setenv("SUNRAY_API_KEY_LEGAL", "legal")
    monkeypatch.setenv("SUNRAY_WEBHOOK_SECRET_LEGAL", own := "whsec_" + "A" * 32)
    script.reset({10: ValueError("no good")})
    settings = {"store": str(tmp_path), "allowed_hosts": receiver.hosts, "keys": {"legal": None}}
    with playing_back_in_process("hooks", **settings) as service:
        job = (legal := service.with_key("legal")).submit(grey_pdf(10), webhook=receiver.url)
        wait_until(lambda: receiver.calls)
        script.reset()
        legal.http.post(f"{job}/retry").raise_for_status()
        wait_until(lambda: len(receiver.calls) > 1)
    assert [event(call, own)["type"] for call in receiver.calls] == ["job.failed", "job.done"]
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == 2
    with pytest.raises(WebhookVerificationError):
        event(receiver.calls[0])


def test_a_webhook_that_could_not_be_called_is_refused_at_once(playing_back_in_process, receiver, monkeypatch):
    with playing_back_in_process("hooks", allowed_hosts=receiver.hosts, list_without_key=True) as service:

        def cause(url):
            return service.http.post("/v1/jobs", content=grey_pdf(10), params={"webhook": url}).json()["error"][
                "message"
            ]

        assert "allowed_hosts" in cause("http://127.0.0.1:1/hook")
        for url in (
            "hook",
            "file:///hook",
            "http://host:port",
            "http://127.0.0.1:99999",
            receiver.url.replace("//", "//me:secret@"),
        ):
            assert "`http` or `https` URL" in cause(url)
        for secret in ("", "whsec_c2hvcnQ=", "not base64" * 9):
            monkeypatch.setenv("SUNRAY_WEBHOOK_SECRET", secret)
            assert "SUNRAY_WEBHOOK_SECRET" in cause(receiver.url)
        assert service.listed()["jobs"] == []
