"""A receiver checks each call with the library that Standard Webhooks publishes."""

import base64
import json
import os
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import fsspec
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from serve_app.jobs import records, runner, webhooks
from serve_app.jobs.job import Lease
from tests.playback import grey_pdf
from tests.service import http_server, sunray, wait_until

pytestmark = pytest.mark.slow

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes, for this test.").decode()


@pytest.fixture
def receiver(monkeypatch):
    """It gives its `statuses` in turn, and then the last for ever."""
    monkeypatch.setenv("SUNRAY_WEBHOOK_SECRET", SECRET)
    monkeypatch.setattr(webhooks, "WAITS_S", (0,) * 9)
    monkeypatch.setattr(webhooks, "_POLL_S", 0.05)
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    state = SimpleNamespace(statuses=[204], calls=[], retry_after="")

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            status = state.statuses.pop(0) if len(state.statuses) > 1 else state.statuses[0]
            body = self.rfile.read(int(self.headers["content-length"]))
            state.calls.append(SimpleNamespace(path=self.path, body=body, headers=dict(self.headers), status=status))
            if status:  # Or it hangs up.
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.send_header("Retry-After", state.retry_after)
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
    monkeypatch.setattr(Lease, "is_held", property(lambda lease: len(takers) > 1))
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


def test_each_named_key_has_a_secret_of_its_own_which_a_command_prints(
    playing_back_in_process, tmp_path, script, receiver, monkeypatch
):
    names = {"default": "", "legal": "_LEGAL", "search": "_SEARCH"}
    for name, suffix in names.items():
        monkeypatch.setenv(f"SUNRAY_API_KEY{suffix}", name)
    settings = {"store": str(tmp_path), "allowed_hosts": receiver.hosts, "keys": {"legal": None, "search": None}}
    with playing_back_in_process("hooks", **settings) as service:
        for name in names:
            service.with_key(name).submit(grey_pdf(10), name=name, webhook=receiver.url)
        wait_until(lambda: len(receiver.calls) == len(names))
    secrets = {"default": SECRET} | {name: sunray("webhook-secret", name).stdout.strip() for name in settings["keys"]}
    for call in receiver.calls:
        sender = json.loads(call.body)["data"]["name"]
        assert event(call, secrets[sender])["type"] == "job.done"
        for other in set(names) - {sender}:
            with pytest.raises(WebhookVerificationError):
                event(call, secrets[other])
    monkeypatch.delenv("SUNRAY_WEBHOOK_SECRET")
    unset = sunray("webhook-secret", "legal")
    assert (unset.returncode, unset.stdout, unset.stderr.count("\n")) == (1, "", 1)


def test_a_secret_needs_no_padding(playing_back_in_process, tmp_path, script, receiver, monkeypatch):
    assert SECRET.endswith("=")
    monkeypatch.setenv("SUNRAY_WEBHOOK_SECRET", SECRET.rstrip("="))
    with playing_back_in_process("hooks", store=str(tmp_path), allowed_hosts=receiver.hosts) as service:
        service.submit(grey_pdf(10), webhook=receiver.url)
        assert event(wait_until(lambda: receiver.calls)[0])["type"] == "job.done"


@pytest.mark.parametrize(("asked", "wait_s"), [("3600", 3600), (None, 7200), ("9" * 400, 36_000), ("soon", 1000)])
def test_the_next_try_waits_as_long_as_the_receiver_asks(
    playing_back_in_process, tmp_path, script, receiver, monkeypatch, asked, wait_s
):
    monkeypatch.setattr(webhooks, "WAITS_S", (1000,))
    receiver.statuses, receiver.retry_after = [429], asked or formatdate(time.time() + wait_s, usegmt=True)

    def failed_calls():
        calls = (json.loads(path.read_bytes()) for path in tmp_path.glob("webhooks/[!.]*"))
        return [call for call in calls if call["tries"]]

    with playing_back_in_process("hooks", store=str(tmp_path), allowed_hosts=receiver.hosts) as service:
        service.submit(grey_pdf(10), webhook=receiver.url)
        [call] = wait_until(failed_calls)
    assert call["due_at"] == pytest.approx(time.time() + wait_s, abs=300)


@pytest.mark.parametrize("no_proxy", ["", "127.0.0.1"])
def test_a_call_follows_the_proxy_variables(playing_back_in_process, tmp_path, script, receiver, monkeypatch, no_proxy):
    """The receiver is its own proxy, which a client asks for the whole URL."""
    monkeypatch.setenv("HTTP_PROXY", f"http://{receiver.hosts[0]}")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    with playing_back_in_process("hooks", store=str(tmp_path), allowed_hosts=receiver.hosts) as service:
        service.submit(grey_pdf(10), webhook=receiver.url)
        assert wait_until(lambda: receiver.calls)[0].path == ("/hook?token=1" if no_proxy else receiver.url)
