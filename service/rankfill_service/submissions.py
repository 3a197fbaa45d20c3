"""From a request to a queued job. The input is on disk, and then the record in Redis, before the caller hears."""

from collections.abc import Callable

from rankfill_service.backend import Backend
from rankfill_service.bodies import Body
from rankfill_service.dependencies import Sender
from rankfill_service.drafts import Draft
from rankfill_worker.jobs.record import Record

Drafter = Callable[[Backend, str, Body], Draft]


def submit(drafter: Drafter, backend: Backend, sender: Sender, body: Body) -> Record:
    idempotency = sender.idempotency(body)
    if earlier := backend.database.replay(Record, sender.owner, idempotency):
        return earlier
    backend.jobs.check_room()
    draft = drafter(backend, sender.owner, body)
    record = draft.record(backend, id=Record.new_id(), owner=sender.owner, idempotency=idempotency)
    with backend.writing(record.input_name, record.start_name):
        draft.store(backend, record)
        stored = backend.jobs.submit(record)
    if stored.id != record.id:
        backend.database.abandon([record.input_name, record.start_name])
    return stored
