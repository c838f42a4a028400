"""What a request must pass before its body is read: the key, its size, and room in memory, on disk and in the queue."""

import logging
import time
from collections.abc import Mapping

from fastapi import Request
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deployments.errors import Refusal
from serve_app.api.adapter import Api, Service, is_public, stored_by
from serve_app.api.auth import CALLER, Auth
from serve_app.api.bodies import BodyMeter
from serve_app.api.errors import ERROR_SHAPE, refused
from serve_app.api.read_ahead import read_ahead
from serve_app.api.stalls import Stalled, timed_receive, timed_send
from serve_app.pipeline.admission import check_temporary_room
from serve_app.pipeline.callers import Caller

logger = logging.getLogger("ray.serve")

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")  # With no route for it, such a request gets its 404 without a key.


class Guard:
    """Guards every route that is not marked `public`, however it was added to the app."""

    def __init__(
        self,
        app: ASGIApp,
        auth: Auth,
        service: Service,
        apis: Mapping[object, Api],
        default: Api,
    ) -> None:
        """`apis` gives the API that each endpoint belongs to."""
        self._app, self._auth, self._apis, self._default = app, auth, apis, default
        self._admission, self._jobs = service.pipeline.admission, service.jobs
        self._stall_timeout_s = service.pipeline.settings.stall_timeout_s

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        match, found = _find_route(scope)
        endpoint = found.get("endpoint")
        api = self._apis.get(endpoint) or self._api_by_prefix(scope)
        scope[ERROR_SHAPE] = api.error_shape
        is_safe = scope.get("method", "GET") in _SAFE_METHODS
        if is_public(endpoint) or (is_safe and match == Match.NONE):
            return await self._app(scope, receive, send)
        return await self._guarded(api, found.get("route") if match == Match.FULL else None, scope, receive, send)

    def _api_by_prefix(self, scope: Scope) -> Api:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        return next((api for api in self._apis.values() if path.startswith(api.prefixes)), self._default)

    async def _guarded(self, api: Api, route: object, scope: Scope, receive: Receive, send: Send) -> None:
        request, started = Request(scope), time.monotonic()
        body, status = BodyMeter(request, route), None
        receive, send = timed_receive(receive, self._stall_timeout_s), timed_send(send, self._stall_timeout_s)

        async def receive_within_limit() -> Message:
            message = await receive()
            if chunk := message.get("body"):
                body.add(chunk)
                self._admission.check_size(body.size)
                hold(body.memory)
            return message

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            caller = scope[CALLER] = self._auth.identify(request, api)
            self._admission.check_size(body.size)
            with self._admission.request(caller), self._admission.memory() as hold:
                hold(body.memory)
                await self._check_room(request, route, caller, body.size)
                with read_ahead(receive_within_limit) as spooled:
                    await self._app(scope, spooled, send_noting_status)
        except Refusal as refusal:
            response = await refused(request, refusal)
            await response(scope, receive, send_noting_status)
        except Stalled:
            logger.info("A client stopped reading its answer.")
        finally:
            if request.method in ("POST", "PUT"):  # Serve adds the request's id to each line.
                seconds = time.monotonic() - started
                logger.info("%s %r %s, %d bytes, %.2f s", request.method, scope["path"], status, body.size, seconds)

    async def _check_room(self, request: Request, route: object, caller: Caller, size: int) -> None:
        check_temporary_room(size, size)
        match stored_by(getattr(route, "endpoint", None)):
            case "jobs":
                await self._jobs.check_room(caller, size, request.headers.get("idempotency-key"))
            case "files":
                await self._jobs.room.check(size)


def _find_route(scope: Scope) -> tuple[Match, Scope]:
    """The route that the router will choose. A partial match has the path, but another method."""
    found: tuple[Match, Scope] = Match.NONE, {}
    for route in scope["app"].routes:
        match, route_scope = route.matches(scope)
        if match == Match.FULL:
            return match, route_scope
        if match == Match.PARTIAL and found[0] == Match.NONE:
            found = match, route_scope
    return found
