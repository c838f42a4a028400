"""A route needs the key unless it says otherwise."""

import re

import httpx
import pytest
from fastapi import APIRouter

from deployments.errors import Refusal
from deployments.settings import Settings
from serve_app.api.adapter import Api, public
from serve_app.api.app import APIS
from tests import in_process

KEY = "open-sesame"
PUBLIC = {
    "/",
    "/docs",
    "/docs/oauth2-redirect",
    "/health",
    "/openapi.json",
    "/static-offline-docs",
    "/v1/api/ai/suya_ocr_vllm/health",
    "/v1/api/ai/suya_ocr_vllm/health/",
    "/v1/models",
    "/v1/models/{name:path}",
    "/version",
    "/web/{name}",
}


def new_router(_service):
    routes = APIRouter(prefix="/new")

    @routes.api_route("/thing", methods=["GET", "PUT", "PATCH", "DELETE"], include_in_schema=False)
    def thing():
        raise Refusal("not_found", "Gone.")

    @routes.get("/{anything}")
    @public
    def anything():
        return "Open."

    return routes


NEW_API = Api(new_router, lambda status, code, _: (status, {"fault": code}), key_header="New-Key")


@pytest.fixture(scope="module")
def app(private_home, local_director):
    settings = Settings(engine="vllm", gpus_per_replica=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUNRAY_API_KEY", KEY)
        app = in_process.application(settings, local_director.make_engine(), (*APIS, NEW_API), name="keyed")
    app.get("/added-directly")(lambda: "A secret.")
    return app


@pytest.fixture(scope="module")
def stranger(app):
    with in_process.running(app) as service, httpx.Client(base_url=service.url, trust_env=False) as client:
        yield client


def test_every_route_of_the_app_needs_the_key_but_those_listed_here(app, stranger):
    refused, answered = set(), set()
    for route in app.routes:
        methods = getattr(route, "methods", None)
        path = re.sub(r"{.*?}", "1", route.path) if methods else f"{route.path}/favicon.png"
        for method in methods or ["GET"]:
            (refused if stranger.request(method, path).status_code == 401 else answered).add(route.path)
    assert answered == PUBLIC | {"/new/{anything}"}
    assert refused == {route.path for route in app.routes} - answered
    assert {"/v1/read", "/v1/jobs/{id}", "/new/thing", "/added-directly"} < refused


@pytest.mark.parametrize("method", ["GET", "PUT", "PATCH", "DELETE"])
def test_a_new_api_takes_the_key_in_its_own_way_and_refuses_in_its_own_shape(stranger, method):
    def fault(**headers):
        return stranger.request(method, "/new/thing", headers=headers).json()["fault"]

    assert fault() == fault(**{"X-API-Key": KEY}) == "invalid_api_key"
    assert fault(**{"New-Key": KEY}) == fault(Authorization=f"Bearer {KEY}") == "not_found"


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/nowhere", {"error"}),
        ("/v1/api/ai/nowhere", {"data", "message", "code"}),
        ("/v1/files/1/nowhere", {"object", "message", "type", "param", "code"}),
        ("/ocr/nowhere", {"success", "error", "detail"}),
    ],
)
def test_a_wrong_path_is_not_found_in_its_api_s_shape(stranger, path, fields):
    response = stranger.get(path)
    assert (response.status_code, set(response.json())) == (404, fields)


@pytest.mark.parametrize("name", ["..", "%2e%2e", "..%2f__init__.py", "%2fetc%2fpasswd"])
def test_the_web_page_s_route_gives_no_other_file(stranger, name):
    response = stranger.send(
        httpx.Request("GET", stranger.base_url, extensions={"target": f"/ocr/web/{name}".encode()})
    )
    assert response.status_code == 404
