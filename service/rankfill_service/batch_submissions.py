"""From a batch request to its queued jobs."""

from collections import Counter
from typing import Any

from pydantic_core import to_json

from rankfill.data.errors import InvalidInput, TooLarge
from rankfill_service.backend import Backend, Reserve
from rankfill_service.bodies import Body, validated
from rankfill_service.dependencies import Sender
from rankfill_service.drafts import draft_of
from rankfill_service.effort import expect
from rankfill_service.schemas.batches import UncheckedBatch, UncheckedItem
from rankfill_service.schemas.completions import CompletionRequest
from rankfill_worker.errors import Conflict, Damaged, NotFound
from rankfill_worker.jobs.batches import BatchRecord
from rankfill_worker.jobs.record import JobError, Lane, Record, Status

_WORK_AN_ITEM = 10_000


def submit_batch(backend: Backend, sender: Sender, body: Body) -> BatchRecord:
    def create(identity: dict[str, Any], reserve: Reserve) -> BatchRecord:
        items = body.parse(UncheckedBatch, backend.settings).items
        expect(_WORK_AN_ITEM * len(items))
        _check(items, backend, sender.owner)
        batch = BatchRecord(job_ids={item.custom_id: Record.new_id() for item in items}, **identity)
        reserve(*(name for job_id in batch.job_ids.values() for name in Record.source_names(job_id)))
        return backend.batches.submit(batch, [_stored_item(backend, batch, item) for item in items])

    return backend.create_once(BatchRecord, sender.owner, sender.idempotency(body), create)


def _check(items: list[UncheckedItem], backend: Backend, owner: str) -> None:
    if len(items) > (limit := backend.settings.max_batch_items):
        raise TooLarge(f"The batch has {len(items):,} items; the limit is {limit:,}.")
    [(custom_id, count)] = Counter(item.custom_id for item in items).most_common(1)
    if count > 1:
        first, second, *_ = (index for index, item in enumerate(items) if item.custom_id == custom_id)
        raise InvalidInput(f"items[{first}] and items[{second}] have the same custom_id.")
    backend.jobs.check_room(owner, len(items))


def _stored_item(backend: Backend, batch: BatchRecord, item: UncheckedItem) -> Record:
    names = {
        "id": batch.job_ids[item.custom_id],
        "owner": batch.owner,
        "batch_id": batch.id,
        "custom_id": item.custom_id,
    }
    try:
        is_valid = isinstance(item.request, CompletionRequest)
        request = item.request if is_valid else validated(CompletionRequest, to_json(item.request))
        draft = draft_of(request, backend, batch.owner)
        record = draft.record(backend, **names)
    except (InvalidInput, TooLarge, NotFound, Conflict, Damaged) as refusal:
        record = Record.model_validate({"kind": "completion", "options": {}, "lane": Lane.BATCH, **names})
        return record.ended(
            Status.FAILED, backend.settings.retention_seconds, JobError(code="invalid_input", message=str(refusal))
        )
    record = draft.stored(backend, record)
    return record.changed(lane=Lane.BATCH) if record.lane is Lane.SMALL else record
