"""From a request to a queued job. The input is on disk, and then the record in Redis, before the caller hears."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from core.errors import InvalidInput
from core.formats.document import Document
from core.labels import Labels
from core.observed import Observed
from service import webhooks
from service.backend import Backend
from service.bodies import Body
from service.dependencies import Sender, succeeded
from service.schemas.completions import CompletionRequest
from service.schemas.jobs import JobOptions
from service.schemas.matrices import MatrixSource
from worker.jobs.documents import bundle_of, load_document
from worker.jobs.record import Kind, Lane, Record
from worker.tasks import completion


@dataclass(frozen=True)
class Draft:
    """A job that has passed every check. Its input is a bundle to store, or the name of one that is stored."""

    kind: Kind
    request: JobOptions
    options: dict[str, Any]
    lane: Lane
    source: dict[str, Any] | str
    start: str | None = None

    def record(self, backend: Backend, **fields: Any) -> Record:
        webhook = webhooks.checked(self.request.webhook_url, backend.settings)
        details = {"kind": self.kind, "options": self.options, "lane": self.lane, "keep": self.request.keep}
        return Record(webhook=webhook, **details, **fields)

    def store(self, backend: Backend, record: Record) -> None:
        if isinstance(self.source, str):
            backend.store.link(self.source, record.input_name)
        else:
            backend.store.write(record.input_name, self.source)
        if self.start:
            backend.store.link(self.start, record.start_name)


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


def draft_completion(backend: Backend, owner: str, body: Body) -> Draft:
    return draft_of(body.parse(CompletionRequest, backend.settings), backend, owner)


def draft_of(request: CompletionRequest, backend: Backend, owner: str) -> Draft:
    observed, source = entries_of(request, backend, owner)
    lane = completion.admit(request, observed.shape, len(observed), backend.settings)
    start = None
    if request.start_from is not None:
        earlier = succeeded(backend.jobs.get(owner, request.start_from))
        if (shape := completion.load_model(backend.store, earlier)[0].shape) != observed.shape:
            raise InvalidInput(
                f"start_from: that job's matrix is {shape[0]} x {shape[1]}, which differs from this one."
            )
        start = earlier.result_name
    options = request.model_dump(mode="json", include=set(completion.CompletionOptions.model_fields))
    return Draft("completion", request, options, lane, source, start)


def entries_of(request: MatrixSource, backend: Backend, owner: str) -> tuple[Observed, dict[str, Any] | str]:
    if request.matrix_id is None:
        observed = request.inline_entries(backend.settings.size_limits)
        return observed, bundle_of(Document(observed, Labels()))
    matrix = backend.matrices.get(owner, request.matrix_id)
    backend.matrices.mark_used(matrix.id)
    return load_document(backend.store, matrix.id).observed, matrix.id
