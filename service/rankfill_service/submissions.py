"""From a request to a queued job. The input is on disk, and then the record in Redis, before the caller hears."""

from collections.abc import Callable
from typing import Any

from rankfill_service.backend import Backend, Reserve
from rankfill_service.bodies import Body
from rankfill_service.dependencies import Sender
from rankfill_service.drafts import Draft
from rankfill_worker.jobs.record import Record

Drafter = Callable[[Backend, str, Body], Draft]


def submit(drafter: Drafter, backend: Backend, sender: Sender, body: Body) -> Record:
    def create(identity: dict[str, Any], reserve: Reserve) -> Record:
        backend.jobs.check_room(sender.owner)
        draft = drafter(backend, sender.owner, body)
        record = draft.record(backend, **identity)
        reserve(record.input_name, record.start_name, *[record.earlier_input_name] * bool(draft.earlier_input))
        return backend.jobs.submit(draft.stored(backend, record))

    return backend.create_once(Record, sender.owner, sender.idempotency(body), create)
