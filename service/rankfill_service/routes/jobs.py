"""Following, stopping, keeping and removing jobs."""

import math
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from rankfill_service.dependencies import Owner, OwnJob, TheBackend, TheChanges, Wait
from rankfill_service.replies import job_reply, json_reply, to_json
from rankfill_service.schemas.jobs import Job, JobPage, summary_of
from rankfill_worker.errors import NotFound

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


@router.get("", response_model=JobPage)
def list_jobs(
    backend: TheBackend,
    owner: Owner,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[str, Query(max_length=100, description="The last page's `next_cursor`.")] = "",
    search: Annotated[str, Query(max_length=255, description="Words in the name, id, solver, status or date.")] = "",
) -> Response:
    """Your jobs, the newest first, without their results."""
    records, next_cursor = backend.jobs.page(owner, limit, cursor, search)
    return json_reply(to_json({"jobs": [summary_of(record) for record in records], "next_cursor": next_cursor}))


@router.get("/{job_id}", response_model=Job)
async def get_job(record: OwnJob, backend: TheBackend, changes: TheChanges, wait: Wait) -> Response:
    """The job, with its result once it has succeeded."""
    return await job_reply(backend, await changes.wait(record, wait))


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def stream_job_events(record: OwnJob, changes: TheChanges) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events, each with the job less its result: `progress` on every change, and `done` at the end."""
    sent = None
    with suppress(NotFound):
        async with aclosing(changes.follow(record, math.inf)) as updates:
            async for latest in updates:
                if (data := to_json(summary_of(latest)).decode()) != sent:
                    yield ServerSentEvent(
                        event="done" if latest.status.is_final else "progress", raw_data=(sent := data)
                    )


@router.post("/{job_id}/cancel", response_model=Job)
async def cancel_job(record: OwnJob, backend: TheBackend) -> Response:
    """Stop a job that has not ended."""
    return await job_reply(backend, await to_thread.run_sync(backend.jobs.cancel, record.id))


@router.put("/{job_id}/keep", status_code=204)
def keep_job(record: OwnJob, backend: TheBackend) -> None:
    """Never let the job expire."""
    backend.jobs.keep(record.id, keep=True)


@router.delete("/{job_id}/keep", status_code=204)
def release_job(record: OwnJob, backend: TheBackend) -> None:
    """Let the job expire, counting from now."""
    backend.jobs.keep(record.id, keep=False)


@router.delete("/{job_id}", status_code=204)
def delete_job(record: OwnJob, backend: TheBackend) -> None:
    """Stop the job, and remove it and its data."""
    backend.jobs.delete(record.id)
    backend.database.empty_trash()
    backend.kept_models.forget_deleted()
