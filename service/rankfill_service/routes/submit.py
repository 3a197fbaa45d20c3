"""The routes that start a job."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from rankfill_service import drafts, submissions
from rankfill_service.backend import Backend
from rankfill_service.bodies import with_body
from rankfill_service.changes import Changes
from rankfill_service.dependencies import FinishedCompletion, OwnJob, Sender, TheBackend, TheChanges, TheSender, Wait
from rankfill_service.openapi import json_body
from rankfill_service.replies import job_reply
from rankfill_service.schemas.analyses import DecompositionRequest, RecoveryRequest
from rankfill_service.schemas.completions import CompletionRequest, UpdateRequest
from rankfill_service.schemas.jobs import Job, RerunRequest
from rankfill_worker.logs import log

router = APIRouter(prefix="/v1", tags=["submit"])

_REPLIES: dict[str, Any] = {
    "status_code": 202,
    "response_model": Job,
    "response_description": "Accepted. The job will reach exactly one final state.",
    "responses": {200: {"model": Job, "description": "With `Prefer: wait`: the job ended in time."}},
}


@router.post("/completions", openapi_extra=json_body(CompletionRequest), **_REPLIES)
async def create_completion(
    request: Request, backend: TheBackend, changes: TheChanges, sender: TheSender, wait: Wait
) -> Response:
    """Fill the gaps of a matrix."""
    return await _submit(drafts.draft_completion, request, backend, changes, sender, wait)


@router.post("/jobs/{job_id}/updates", openapi_extra=json_body(UpdateRequest), **_REPLIES)
async def update_job(
    request: Request,
    record: FinishedCompletion,
    backend: TheBackend,
    changes: TheChanges,
    sender: TheSender,
    wait: Wait,
) -> Response:
    """A new job with this one's entries and options, and these entries too. This one stays as it is."""
    return await _submit(partial(drafts.draft_update, record), request, backend, changes, sender, wait)


@router.post("/jobs/{job_id}/reruns", openapi_extra=json_body(RerunRequest), **_REPLIES)
async def rerun_job(
    request: Request, record: OwnJob, backend: TheBackend, changes: TheChanges, sender: TheSender, wait: Wait
) -> Response:
    """A new job on this one's data, which need not be sent again, with any options changed."""
    return await _submit(partial(drafts.draft_rerun, record), request, backend, changes, sender, wait)


@router.post("/decompositions", openapi_extra=json_body(DecompositionRequest), **_REPLIES)
async def create_decomposition(
    request: Request, backend: TheBackend, changes: TheChanges, sender: TheSender, wait: Wait
) -> Response:
    """The singular value decomposition of a matrix, or with `center` its principal components."""
    return await _submit(drafts.draft_decomposition, request, backend, changes, sender, wait)


@router.post("/recoveries", openapi_extra=json_body(RecoveryRequest), **_REPLIES)
async def create_recovery(
    request: Request, backend: TheBackend, changes: TheChanges, sender: TheSender, wait: Wait
) -> Response:
    """A low-rank matrix or a sparse vector, from any linear measurements."""
    return await _submit(drafts.draft_recovery, request, backend, changes, sender, wait)


async def _submit(
    drafter: submissions.Drafter, request: Request, backend: Backend, changes: Changes, sender: Sender, wait: float
) -> Response:
    record = await with_body(request, submissions.submit, drafter, backend, sender)
    log("job accepted", job_id=record.id, owner=record.owner or None)
    record = await changes.wait(record, wait)
    return await job_reply(backend, record, 200 if wait and record.status.is_final else 202)
