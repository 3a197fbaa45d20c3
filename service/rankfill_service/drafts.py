"""Each kind of request, checked and made ready to store."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from rankfill.data.dataset import Dataset
from rankfill.formats.times import with_stated_times
from rankfill.model.storage import dataset_bundle
from rankfill.pipelines.decomposition import DecompositionOptions
from rankfill.pipelines.options import Options
from rankfill.pipelines.recovery import RecoveryOptions
from rankfill_service import webhooks
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body
from rankfill_service.dependencies import finished_completion
from rankfill_service.schemas.analyses import DecompositionRequest, RecoveryRequest
from rankfill_service.schemas.completions import CompletionRequest
from rankfill_service.schemas.jobs import JobOptions
from rankfill_service.schemas.matrices import MatrixSource
from rankfill_worker.jobs.record import Kind, Lane, Record
from rankfill_worker.tasks import completion, decomposition, recovery

Payload = dict[str, Any] | str
"""A bundle to store, or the name of one that is stored."""


@dataclass(frozen=True)
class Draft:
    kind: Kind
    request: JobOptions
    options: type[BaseModel]
    """The part of the request that the worker needs."""
    lane: Lane
    source: Payload
    second_source: Payload | None = None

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
    dataset, source = _dataset_of(request, backend, owner)
    lane = completion.admit(request, dataset.observed, backend.settings)
    second: Payload | None = None
    if request.start_from is not None:
        earlier = finished_completion(backend.jobs.get(owner, request.start_from))
        dataset.check_same_shape("start_from", backend.store.dataset(earlier.input_name).observed.shape)
        second = earlier.result_name
    if request.weights is not None:
        weights, second = _dataset_of(request.weights, backend, owner)
        dataset.weighted(weights.observed)
    if (timed := with_stated_times(dataset, request.times, request.groups)) is not dataset:
        second = {"timeline": timed.timeline}
    return Draft("completion", request, Options, lane, source, second)


def draft_decomposition(backend: Backend, owner: str, body: Body) -> Draft:
    request = body.parse(DecompositionRequest, backend.settings)
    if request.job_id is not None:
        earlier = finished_completion(backend.jobs.get(owner, request.job_id))
        shape = backend.store.dataset(earlier.input_name).observed.shape
        lane = decomposition.admit(request, shape, shape[0] * shape[1], backend.settings)
        return Draft("decomposition", request, DecompositionOptions, lane, earlier.input_name, earlier.result_name)
    dataset, source = _dataset_of(request, backend, owner)
    request.check_has_no_gaps(dataset.observed)
    lane = decomposition.admit(request, dataset.observed.shape, len(dataset.observed), backend.settings)
    return Draft("decomposition", request, DecompositionOptions, lane, source)


def draft_recovery(backend: Backend, owner: str, body: Body) -> Draft:
    request = body.parse(RecoveryRequest, backend.settings)
    operator, source = _dataset_of(request.operator, backend, owner)
    request.check(operator.observed, len(request.measurements))
    lane = recovery.admit(request, operator.observed, backend.settings)
    return Draft("recovery", request, RecoveryOptions, lane, source, {"measurements": np.array(request.measurements)})


def _dataset_of(request: MatrixSource, backend: Backend, owner: str) -> tuple[Dataset, Payload]:
    if request.matrix_id is None:
        dataset = Dataset(request.inline_entries(backend.settings.size_limits))
        return dataset, dataset_bundle(dataset)
    matrix = backend.matrices.get(owner, request.matrix_id)
    backend.matrices.mark_used(matrix.id)
    return backend.store.dataset(matrix.id), matrix.id
