"""HTTP calls that are safe to repeat, and are repeated while the service is away.

Not by stamina, whose hooks are global: they would log each retry in the caller's program.
"""

import random
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx

_PASSING = (429, 502, 503, 504)


class RankfillError(Exception):
    """The service refused a request, or a job did not succeed. `code` is the HTTP status or the job's error code."""

    def __init__(self, message: str, code: int | str | None = None, causes: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message)
        self.code, self.causes = code, causes


class Transport:
    def __init__(self, url: str, api_key: str | None, retry_seconds: float) -> None:
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(600, connect=5))
        self._retry_seconds = retry_seconds

    def call(self, method: str, path: str, wait: int = 0, **parts: Any) -> httpx.Response:
        """Every try carries the same Idempotency-Key, so a reply that got lost starts no second job."""
        headers = {"Idempotency-Key": str(uuid.uuid4())} | ({"Prefer": f"wait={wait}"} if wait else {})
        deadline, pause = None, 0.1
        while True:
            try:
                reply = self._http.request(method, path, headers=headers, **parts)
                if reply.is_success:
                    return reply
                error, asked = _refusal(reply), reply.headers.get("Retry-After", "")
                if reply.status_code not in _PASSING:
                    raise error
                pause = max(pause, int(asked) if asked.isdigit() else 0)
            except httpx.TransportError as failure:
                error = RankfillError(f"Cannot reach rankfill at {self._http.base_url}: {failure}")
            deadline = deadline or time.monotonic() + self._retry_seconds
            if time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause * random.uniform(1, 1.3))
            pause = min(2 * pause, 5)

    def delete(self, path: str) -> None:
        """What cannot be deleted now expires by itself."""
        with suppress(RankfillError):
            self.call("DELETE", path)

    def close(self) -> None:
        self._http.close()


def _refusal(reply: httpx.Response) -> RankfillError:
    is_problem = reply.headers.get("content-type") == "application/problem+json"
    problem: dict[str, Any] = reply.json() if is_problem else {"detail": reply.reason_phrase}
    return RankfillError(problem["detail"], reply.status_code, problem.get("causes", ()))
