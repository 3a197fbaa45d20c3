"""JSON replies, written straight from arrays and stored text."""

from collections.abc import Mapping

import orjson
from anyio import to_thread
from starlette.responses import Response

from rankfill_service.backend import Backend
from rankfill_service.schemas.jobs import summary_of
from rankfill_worker.errors import Damaged
from rankfill_worker.jobs.record import JobError, Record, Status


def to_json(content: object) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def json_reply(text: bytes, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(text, status, headers, "application/json")


def job_json(backend: Backend, record: Record) -> bytes:
    """A job whose result cannot be read shows as failed. Its record stays, as the file may be restored."""
    result = None
    try:
        if record.status is Status.SUCCEEDED:
            result = orjson.Fragment(backend.store.result_json(record.result_name))
    except Damaged, FileNotFoundError:
        error = JobError(code=Damaged.code, message=str(Damaged(record.result_name)))
        record = record.changed(status=Status.FAILED, error=error)
    return to_json(summary_of(record) | {"result": result})


async def job_reply(backend: Backend, record: Record, status: int = 200) -> Response:
    text = await to_thread.run_sync(job_json, backend, record)
    return json_reply(text, status, {"Location": f"/v1/jobs/{record.id}"})
