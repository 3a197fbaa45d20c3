"""What happens around every request: its id, the check of where it comes from, its log line, and a last catch."""

import re
import secrets
import time
from urllib.parse import urlsplit, urlunsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rankfill_service.access import Access
from rankfill_service.problems import problem
from rankfill_worker.logs import log, log_failure, request_id

_SAFE_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_PROBES = ("/healthz", "/readyz", "/metrics")


class Envelope:
    def __init__(self, app: ASGIApp, access: Access, public_url: str | None) -> None:
        self._app, self._access, self._root = app, access, urlsplit(public_url or "").path.rstrip("/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # A proxy may or may not have cut its path off.
        path = (
            scope["path"].removeprefix(self._root)
            if f"{scope['path']}/".startswith(f"{self._root}/")
            else scope["path"]
        )
        scope.update(root_path=self._root, path=self._root + path)
        headers, started, status = Headers(scope=scope), time.perf_counter(), 0
        offered = headers.get("x-request-id", "")
        own_id = offered if _SAFE_ID.fullmatch(offered) else secrets.token_hex(8)
        request_id.set(own_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                sent = MutableHeaders(scope=message)
                sent.update({"X-Request-Id": own_id, "X-Content-Type-Options": "nosniff"})
                if location := sent.get("location"):  # With no scheme or host, which a proxy would have to correct.
                    target = urlsplit(location)
                    own = "/" + target.path.lstrip("/") if target.netloc else self._root + target.path
                    sent["location"] = urlunsplit(("", "", own, target.query, ""))
            await send(message)

        objection = self._access.objection(headers)
        try:
            await (problem(403, objection) if objection else self._app)(scope, receive, send_with_id)
        except Exception as error:
            log_failure("request raised", error)
            if not status:
                await problem(500, f"A fault in rankfill. The log has it under {own_id}.")(scope, receive, send_with_id)
        if path not in _PROBES:
            _log_request(scope, status, time.perf_counter() - started)
        return None


def _log_request(scope: Scope, status: int, seconds: float) -> None:
    """The route's pattern and not the path, which holds whatever the caller typed."""
    job_id = scope.get("path_params", {}).get("job_id") if status < 400 else None
    route = getattr(scope.get("route"), "path", None)
    log("request", method=scope["method"], route=route, status=status, job_id=job_id, seconds=round(seconds, 4))
