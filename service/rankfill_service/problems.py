"""Every error as RFC 9457 problem details, by one table."""

import errno
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from redis import AuthenticationError, OutOfMemoryError, RedisError
from redis.exceptions import NoPermissionError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from rankfill.data.causes import Cause
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.schema import describe
from rankfill_service.helpers import HelperDied
from rankfill_worker.errors import Conflict, Damaged, NoRoom, NotFound, Outage, QueueFull

MEDIA_TYPE = "application/problem+json"


class Malformed(Exception):
    """The body cannot be read at all."""


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="Names the cause, and the field, row or cell.")
    causes: list[Cause] = Field(
        [], description="Of a file that was refused: all that it leaves open, with the choices."
    )


# The status, and the detail where the exception's own text is not for callers.
_TABLE: dict[type[Exception], tuple[int, str | None]] = {
    Malformed: (400, None),
    ClientDisconnect: (400, "The connection closed before the body was complete."),
    NotFound: (404, None),
    FileNotFoundError: (404, "The data has just been deleted."),
    Conflict: (409, None),
    TooLarge: (413, None),
    InvalidInput: (422, None),
    Damaged: (410, None),
    QueueFull: (429, None),
    HelperDied: (500, "The process that worked on this was ended, most likely for lack of memory."),
    NoRoom: (507, None),
    OutOfMemoryError: (507, "Redis is full. Delete jobs or uploads, or raise its `maxmemory`."),
    NoPermissionError: (500, "The server's Redis user has lost a permission. A restart names it."),
    AuthenticationError: (500, "Redis refuses the server's user or password."),
    RedisError: (503, "Redis is not available. Try again shortly."),
    Outage: (503, "The array store is not available. Try again shortly."),
}
_RETRY_AFTER = {429: "5", 503: "1", 507: "30"}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, causes: Sequence[Cause] = ()
) -> Response:
    fields = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, causes=list(causes))
    body = fields.model_dump_json(exclude=None if causes else {"causes"})
    retry = {"Retry-After": _RETRY_AFTER[status]} if status in _RETRY_AFTER else {}
    return Response(body, status, {**retry, **(headers or {})}, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    for kind in *_TABLE, HTTPException, RequestValidationError, OSError:
        app.add_exception_handler(kind, _answer)


async def _answer(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        return problem(422, describe(error.errors()))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return problem(507, "The server's disk is full. Delete results or uploads, or try again later.")
    for kind, (status, detail) in _TABLE.items():
        if isinstance(error, kind):
            return problem(status, detail or str(error), causes=getattr(error, "causes", ()))
    raise error
