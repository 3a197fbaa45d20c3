"""Batches."""

import asyncio
from collections.abc import Iterator
from typing import Annotated

import orjson
from anyio import to_thread
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse

from rankfill_service.backend import Backend
from rankfill_service.batch_submissions import submit_batch
from rankfill_service.bodies import with_body
from rankfill_service.dependencies import Owner, TheBackend, TheSender, Wait
from rankfill_service.openapi import BINARY, json_body
from rankfill_service.replies import job_json
from rankfill_service.schemas.batches import Batch, BatchRequest, Counts
from rankfill_worker.jobs.batches import BatchRecord
from rankfill_worker.jobs.record import Status
from rankfill_worker.logs import log

router = APIRouter(prefix="/v1/batches", tags=["batches"])

_LOOK_SECONDS = 0.05


def _own_batch(batch_id: str, backend: TheBackend, owner: Owner) -> BatchRecord:
    return backend.batches.get(owner, batch_id)


OwnBatch = Annotated[BatchRecord, Depends(_own_batch)]


@router.post("", status_code=202, openapi_extra=json_body(BatchRequest))
async def create_batch(request: Request, response: Response, backend: TheBackend, sender: TheSender) -> Batch:
    """Queue many completions, all or none. An item that is not valid becomes a failed job, with its reason."""
    batch = await with_body(request, submit_batch, backend, sender)
    log("batch accepted", batch_id=batch.id, jobs=len(batch.job_ids), owner=batch.owner or None)
    response.headers["Location"] = f"/v1/batches/{batch.id}"
    return await to_thread.run_sync(_view, backend, batch)


@router.get("/{batch_id}")
async def get_batch(batch: OwnBatch, backend: TheBackend, wait: Wait) -> Batch:
    """How far the batch has come."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + wait
    while not (view := await to_thread.run_sync(_view, backend, batch)).done and clock() < deadline:
        await asyncio.sleep(_LOOK_SECONDS)
    return view


@router.get("/{batch_id}/results", response_class=StreamingResponse, responses={200: {"content": BINARY}})
def download_batch_results(batch: OwnBatch, backend: TheBackend) -> StreamingResponse:
    """One line of JSON an item, in the order sent: the job as it stands, with its `custom_id`."""
    headers = {"Content-Disposition": 'attachment; filename="results.jsonl"'}
    return StreamingResponse(_lines(backend, batch), media_type="application/octet-stream", headers=headers)


@router.post("/{batch_id}/cancel")
def cancel_batch(batch: OwnBatch, backend: TheBackend) -> Batch:
    """Stop every job of the batch that has not ended."""
    backend.batches.cancel(batch)
    return _view(backend, batch)


@router.delete("/{batch_id}", status_code=204)
def delete_batch(batch: OwnBatch, backend: TheBackend) -> None:
    """Remove the batch, its jobs and their data."""
    backend.batches.delete(batch.id)
    backend.database.empty_trash()


def _view(backend: Backend, batch: BatchRecord) -> Batch:
    counts = backend.batches.counts(batch.id)
    assert batch.expires_at
    done = counts[Status.QUEUED] + counts[Status.RUNNING] == 0
    details = {"total": len(batch.job_ids), "created_at": batch.created_at, "expires_at": batch.expires_at}
    return Batch.model_validate({"id": batch.id, "done": done, "counts": Counts.model_validate(counts), **details})


def _lines(backend: Backend, batch: BatchRecord) -> Iterator[bytes]:
    for custom_id, record in backend.batches.members(batch):
        yield (
            job_json(backend, record) if record else orjson.dumps({"custom_id": custom_id, "status": "deleted"})
        ) + b"\n"
