"""Several named keys on one service."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from pydantic import ValidationError

from deployments.settings import Settings
from serve_app.api import app as api
from tests.in_process import PAGES_IN_FLIGHT
from tests.playback import grey_pdf
from tests.service import wait_until

PDF = grey_pdf(10)
KEYS = {"search": None, "legal": {"max_requests": 1, "max_jobs": 2}}


@pytest.fixture
def secrets(monkeypatch):
    for variable, secret in {"": "first", "_SEARCH": "second", "_LEGAL": "third"}.items():
        monkeypatch.setenv(f"SUNRAY_API_KEY{variable}", secret)


@pytest.fixture
def team(secrets, playing_back_in_process, tmp_path, script):
    with playing_back_in_process("team", keys=KEYS, store=str(tmp_path)) as service:
        yield [service.with_key(secret) for secret in ("first", "second", "third")]


def upload(service):
    return f"/v1/files/{service.http.post('/v1/files', files={'file': PDF}).raise_for_status().json()['id']}"


def test_a_key_sees_only_its_own_jobs_and_files(team):
    things = [(each.submit(PDF, {"Idempotency-Key": "the same"}), upload(each)) for each in team]
    for owner, (job, file) in zip(team, things, strict=True):
        owner.result(job)
        calls = [("GET", f"{job}{rest}") for rest in ("", "/result", "/pages/1", "/pages/1/image")]
        calls += [("GET", f"{file}{rest}") for rest in ("", "/url", "/content")]
        calls += [("POST", f"{job}/retry"), ("DELETE", job), ("DELETE", file)]
        for other in (each for each in team if each is not owner):
            assert {other.http.request(*call).status_code for call in calls} == {404}
            assert other.http.post("/v1/ocr", json={"document": {"file_id": file[-32:]}}).status_code == 404
        assert [each["id"] for each in owner.listed()["jobs"]] == [job[-32:]]
        assert [each["id"] for each in owner.http.get("/v1/files").json()["data"]] == [file[-32:]]
        assert all(owner.http.request(*call).is_success for call in calls)


def test_the_sweep_keeps_every_key_s_own(secrets, playing_back_in_process, tmp_path, script, monkeypatch):
    sweeps, sweep_parts = [], api.Store.sweep_parts
    monkeypatch.setattr(api, "_SWEEP_S", 0.01)
    monkeypatch.setattr(api.Store, "sweep_parts", lambda store: sweeps.append(time.time()) or sweep_parts(store))
    with playing_back_in_process("team", keys=KEYS, store=str(tmp_path)) as service:
        search = service.with_key("second")
        job, file = search.submit(PDF, {"Idempotency-Key": "1"}), upload(search)
        search.result(job)
        sweeps.clear()
        wait_until(lambda: len(sweeps) > 3)
        assert [search.http.get(path).status_code for path in (job, file)] == [200, 200]
        assert len(list(tmp_path.glob("idempotency/*"))) == 1
        search.http.delete(job)
        wait_until(lambda: not list(tmp_path.glob("idempotency/*")))


def test_a_key_s_limits_hold_for_it_alone(team, script):
    _, search, legal = team
    script.reset(held=[10, 20])
    for _ in range(2):
        legal.submit(PDF)
    assert "this key's `max_jobs`" in legal.http.post("/v1/jobs", content=PDF).text
    search.submit(PDF)
    with ThreadPoolExecutor() as pool:
        open_request = pool.submit(legal.pages, grey_pdf(20))
        wait_until(lambda: 20 in script.greys_asked())
        refused, listed = legal.post(PDF), search.http.get("/v1/jobs")
        script.release()
    assert (refused.status_code, "this key's `max_requests`" in refused.text, listed.status_code) == (429, True, 200)
    assert open_request.result()[0]["markdown"] == "grey 20"


def test_one_key_s_many_jobs_do_not_keep_another_s_from_starting(team, script):
    first, search, _ = team
    many = range(20, 20 + 3 * PAGES_IN_FLIGHT)
    script.reset(held=list(many))
    for grey in many:
        search.submit(grey_pdf(grey))
    wait_until(lambda: len(script.greys_asked()) == PAGES_IN_FLIGHT)
    job = first.submit(PDF)
    wait_until(lambda: first.job(job)["status"] == "running")


def test_a_key_may_be_the_password_in_a_url(team):
    def status(credentials):
        return httpx.get(f"{team[0].url.replace('//', f'//{credentials}@')}/v1/jobs", trust_env=False).status_code

    assert [status(credentials) for credentials in ("any:second", "second:", "any:wrong")] == [200, 401, 401]
    assert team[0].with_key("").http.get("/v1/jobs", headers={"Authorization": "Basic a"}).status_code == 401


def test_named_keys_alone_close_the_service(secrets, playing_back_in_process, monkeypatch):
    monkeypatch.delenv("SUNRAY_API_KEY")
    with playing_back_in_process("team", keys=KEYS) as service:
        assert [each.post(b"").status_code for each in map(service.with_key, ("", "first", "third"))] == [401, 401, 400]


@pytest.mark.parametrize(("secret", "cause"), [(" ", "SUNRAY_API_KEY_LEGAL, is unset"), ("first", "are the same")])
def test_a_key_without_a_secret_of_its_own_ends_the_start(secrets, playing_back_in_process, monkeypatch, secret, cause):
    monkeypatch.setenv("SUNRAY_API_KEY_LEGAL", secret)
    with pytest.raises(RuntimeError, match=cause):
        playing_back_in_process("team", keys=KEYS)


@pytest.mark.parametrize("keys", [{"default": None}, {"Legal team": None}, {"legal": "a secret"}, ["legal"]])
def test_a_wrong_section_of_keys_is_refused(keys):
    with pytest.raises(ValidationError):
        Settings(keys=keys)


@pytest.mark.parametrize(("settings", "status"), [({}, 403), ({"list_without_key": True}, 200)])
def test_with_no_key_nothing_is_listed_unless_a_setting_asks_for_it(playing_back_in_process, settings, status):
    with playing_back_in_process("open", **settings) as service:
        assert {service.http.get(f"/v1/{kind}").status_code for kind in ("jobs", "files")} == {status}
