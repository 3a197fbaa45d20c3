"""Each kind of request, checked and made ready to store."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from rankfill.data.dataset import Document
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels
from rankfill.pipelines.decomposition import DecompositionOptions
from rankfill.pipelines.recovery import RecoveryOptions
from rankfill_service import webhooks
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body
from rankfill_service.dependencies import finished_completion
from rankfill_service.schemas.analyses import DecompositionRequest, RecoveryRequest
from rankfill_service.schemas.completions import CompletionRequest
from rankfill_service.schemas.jobs import JobOptions
from rankfill_service.schemas.matrices import MatrixSource
from rankfill_worker.jobs.documents import bundle_of, load_document
from rankfill_worker.jobs.record import Kind, Lane, Record
from rankfill_worker.tasks import completion, decomposition, recovery

Source = dict[str, Any] | str
"""A bundle to store, or the name of one that is stored."""


@dataclass(frozen=True)
class Draft:
    kind: Kind
    request: JobOptions
    options: type[BaseModel]
    """The part of the request that the worker needs."""
    lane: Lane
    source: Source
    second_source: Source | None = None

    def record(self, backend: Backend, **fields: Any) -> Record:
        webhook = webhooks.checked(self.request.webhook_url, backend.settings)
        options = self.request.model_dump(mode="json", include=set(self.options.model_fields))
        sources = self.request.model_dump(include={"matrix_id", "job_id", "start_from"}, exclude_none=True)
        return Record(
            sources=sources,
            kind=self.kind,
            options=options,
            lane=self.lane,
            keep=self.request.keep,
            webhook=webhook,
            **fields,
        )

    def store(self, backend: Backend, record: Record) -> None:
        for source, name in (self.source, record.input_name), (self.second_source, record.start_name):
            if isinstance(source, str):
                backend.store.link(source, name)
            elif source:
                backend.store.write(name, source)


def draft_completion(backend: Backend, owner: str, body: Body) -> Draft:
    return draft_of(body.parse(CompletionRequest, backend.settings), backend, owner)


def draft_of(request: CompletionRequest, backend: Backend, owner: str) -> Draft:
    observed, source = _entries_of(request, backend, owner)
    lane = completion.admit(request, observed, backend.settings)
    second = None
    if request.start_from is not None:
        earlier = finished_completion(backend.jobs.get(owner, request.start_from))
        _check_same_shape("start_from", load_document(backend.store, earlier.input_name).observed, observed)
        second = earlier.result_name
    if request.weights is None:
        return Draft("completion", request, completion.CompletionOptions, lane, source, second)
    weights, stored = _entries_of(request.weights, backend, owner)
    _check_same_shape("weights", weights, observed)
    weights = weights.whole()
    if weights.density == 1 and not weights.values.any():
        raise InvalidInput("weights: all are zero, so no entry counts.")
    if weights.values[at := weights.values.argmin()] < 0:
        raise InvalidInput(f"weights: the one at row {weights.rows[at]}, column {weights.cols[at]} is negative.")
    return Draft("completion", request, completion.CompletionOptions, lane, source, stored)


def draft_decomposition(backend: Backend, owner: str, body: Body) -> Draft:
    request = body.parse(DecompositionRequest, backend.settings)
    if request.job_id is not None:
        earlier = finished_completion(backend.jobs.get(owner, request.job_id))
        shape = load_document(backend.store, earlier.input_name).observed.shape
        lane = decomposition.admit(request, shape, shape[0] * shape[1], backend.settings)
        return Draft("decomposition", request, DecompositionOptions, lane, earlier.input_name, earlier.result_name)
    observed, source = _entries_of(request, backend, owner)
    request.check_has_no_gaps(observed)
    lane = decomposition.admit(request, observed.shape, len(observed), backend.settings)
    return Draft("decomposition", request, DecompositionOptions, lane, source)


def draft_recovery(backend: Backend, owner: str, body: Body) -> Draft:
    request = body.parse(RecoveryRequest, backend.settings)
    operator, source = _entries_of(request.operator, backend, owner)
    request.check(operator, len(request.measurements))
    lane = recovery.admit(request, operator, backend.settings)
    return Draft("recovery", request, RecoveryOptions, lane, source, {"measurements": np.array(request.measurements)})


def _entries_of(request: MatrixSource, backend: Backend, owner: str) -> tuple[Observed, Source]:
    if request.matrix_id is None:
        observed = request.inline_entries(backend.settings.size_limits)
        return observed, bundle_of(Document(observed, Labels()))
    matrix = backend.matrices.get(owner, request.matrix_id)
    backend.matrices.mark_used(matrix.id)
    return load_document(backend.store, matrix.id).observed, matrix.id


def _check_same_shape(field: str, other: Observed, observed: Observed) -> None:
    if other.shape != observed.shape:
        raise InvalidInput(
            "{}: its shape is {} x {}, but the matrix is {} x {}.".format(field, *other.shape, *observed.shape)
        )
