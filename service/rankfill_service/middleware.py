"""What happens around every request: its id, the check of where it comes from, its log line, and a last catch."""

import re
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rankfill_service.access import Access
from rankfill_service.problems import problem
from rankfill_worker.logs import log, log_failure, request_id

_SAFE_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_PROBES = ("/healthz", "/readyz", "/metrics")


class Envelope:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, started, status = Headers(scope=scope), time.perf_counter(), 0
        offered = headers.get("x-request-id", "")
        own_id = offered if _SAFE_ID.fullmatch(offered) else secrets.token_hex(8)
        request_id.set(own_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-Id": own_id, "X-Content-Type-Options": "nosniff"})
            await send(message)

        objection = self._access.objection(headers)
        try:
            await (problem(403, objection) if objection else self._app)(scope, receive, send_with_id)
        except Exception as error:
            log_failure("request raised", error)
            if not status:
                await problem(500, f"A fault in rankfill. The log has it under {own_id}.")(scope, receive, send_with_id)
        if scope["path"] not in _PROBES:
            _log_request(scope, status, time.perf_counter() - started)
        return None


def _log_request(scope: Scope, status: int, seconds: float) -> None:
    """The route's pattern and not the path, which holds whatever the caller typed."""
    job_id = scope.get("path_params", {}).get("job_id") if status < 400 else None
    route = getattr(scope.get("route"), "path", None)
    log("request", method=scope["method"], route=route, status=status, job_id=job_id, seconds=round(seconds, 4))
