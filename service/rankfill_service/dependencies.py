"""What routes ask for: the backend, the caller, and the headers that several of them honour."""

import hashlib
import re
from dataclasses import dataclass
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, Header, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from rankfill_service.backend import Backend
from rankfill_service.bodies import Body
from rankfill_service.changes import Changes
from rankfill_worker.errors import Conflict
from rankfill_worker.jobs.record import Idempotency, Record, Status

_LONGEST_WAIT = 60
_WAIT = re.compile(r'(?:^|[,;\s])wait\s*=\s*"?(\d{1,9}(?:\.\d+)?)', re.IGNORECASE | re.ASCII)
_bearer = HTTPBearer(auto_error=False, scheme_name="ApiKey", description="Needed where the server has API keys.")


async def _backend(request: Request) -> Backend:
    return request.app.state.backend


async def _changes(request: Request) -> Changes:
    return request.app.state.changes


async def authenticate(request: Request, key: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> str:
    owner: str | None = request.app.state.access.owner_of(key.credentials if key else None)
    if owner is None:
        raise HTTPException(
            401, "Send a valid API key as `Authorization: Bearer <key>`.", {"WWW-Authenticate": "Bearer"}
        )
    request.state.owner = owner
    return owner


async def _wait(
    request: Request,
    _prefer: Annotated[
        str,
        Header(
            alias="Prefer", description="`wait=N` holds the reply until the job ends, for N seconds and 60 at most."
        ),
    ] = "",
) -> float:
    found = _WAIT.search(",".join(request.headers.getlist("prefer")))
    return min(float(found[1]), _LONGEST_WAIT) if found else 0


TheBackend = Annotated[Backend, Depends(_backend)]
TheChanges = Annotated[Changes, Depends(_changes)]
Owner = Annotated[str, Depends(authenticate)]
Wait = Annotated[float, Depends(_wait)]


@dataclass(frozen=True)
class Sender:
    """Who submits, and under which Idempotency-Key."""

    owner: str
    key: str
    target: str

    def idempotency(self, body: Body) -> Idempotency | None:
        if not self.key:
            return None
        key, request = (hashlib.sha256(text.encode()).hexdigest() for text in (self.key, self.target + body.digest()))
        return Idempotency(key=key, request=request)


async def _sender(
    request: Request,
    owner: Owner,
    key: Annotated[
        str,
        Header(
            alias="Idempotency-Key",
            max_length=255,
            description="Sent again with the same body, it gives the same reply and starts nothing new.",
        ),
    ] = "",
) -> Sender:
    return Sender(owner, key, f"{request.url.path}?{request.url.query}")


async def _job(job_id: str, backend: TheBackend, owner: Owner) -> Record:
    return await to_thread.run_sync(backend.jobs.get, owner, job_id)


TheSender = Annotated[Sender, Depends(_sender)]
OwnJob = Annotated[Record, Depends(_job)]


async def _finished_job(record: OwnJob) -> Record:
    return succeeded(record)


def succeeded(record: Record) -> Record:
    if record.status is not Status.SUCCEEDED:
        raise Conflict(f"The job has no result: its status is {record.status}.")
    return record


FinishedJob = Annotated[Record, Depends(_finished_job)]


async def _finished_completion(record: OwnJob) -> Record:
    return finished_completion(record)


def finished_completion(record: Record) -> Record:
    if record.kind != "completion":
        raise Conflict(f"This needs a completion, but the job is a {record.kind}.")
    return succeeded(record)


FinishedCompletion = Annotated[Record, Depends(_finished_completion)]
