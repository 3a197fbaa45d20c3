"""Each kind of request, checked and made ready to store."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput
from rankfill.data.schema import parsed
from rankfill.formats.features import with_features
from rankfill.formats.merging import merged
from rankfill.formats.times import with_stated_times
from rankfill.model.storage import dataset_bundle
from rankfill.pipelines.decomposition import DecompositionOptions
from rankfill.pipelines.options import Options
from rankfill.pipelines.recovery import RecoveryOptions
from rankfill_service import webhooks
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body
from rankfill_service.dependencies import finished_completion
from rankfill_service.effort import BYTES_A_CELL, Tier, expect
from rankfill_service.schemas.analyses import DecompositionRequest, RecoveryRequest
from rankfill_service.schemas.completions import CompletionRequest, Described, UpdateRequest
from rankfill_service.schemas.jobs import JobOptions, RerunRequest
from rankfill_service.schemas.matrices import MatrixSource
from rankfill_worker.errors import Conflict
from rankfill_worker.jobs.record import Kind, Record
from rankfill_worker.tasks import decomposition, recovery
from rankfill_worker.tasks.costs import Admission, admit_completion

Payload = dict[str, Any] | str
"""A bundle to store, or the name of one that is stored."""
_OPTIONS: dict[Kind, Any] = {"completion": Options, "decomposition": DecompositionOptions, "recovery": RecoveryOptions}


@dataclass(frozen=True)
class Draft:
    kind: Kind
    request: JobOptions
    options: type[BaseModel]
    """The part of the request that the worker needs."""
    admission: Admission
    source: Payload
    second_source: Payload | None = None
    earlier_input: str | None = None
    """For an update: the name of the input that it goes on from."""
    inherited: dict[str, Any] = field(default_factory=dict)
    """The record's fields that come from an earlier job, and not from the request."""

    def record(self, backend: Backend, **fields: Any) -> Record:
        webhook = webhooks.checked(self.request.webhook_url, fields["owner"], backend.settings)
        options = self.request.model_dump(mode="json", include=set(self.options.model_fields))
        sources = self.request.model_dump(include={"matrix_id", "job_id", "start_from"}, exclude_none=True)
        fields = {"sources": sources, "options": options, "name": _name_of(sources, fields["owner"], backend)} | fields
        return Record(
            kind=self.kind,
            lane=self.admission.lane,
            memory=self.admission.memory,
            keep=self.request.keep,
            webhook=webhook,
            **fields | self.inherited | self.request.model_dump(include={"name"}, exclude_none=True),
        )

    def stored(self, backend: Backend, record: Record) -> Record:
        sources, n_bytes = (self.source, self.second_source, self.earlier_input), 0
        names = record.input_name, record.start_name, record.earlier_input_name
        for source, name in zip(sources, names, strict=True):
            if source:
                n_bytes += (
                    backend.store.link(source, name) if isinstance(source, str) else backend.store.write(name, source)
                )
        return record.changed(n_bytes=n_bytes)


def draft_completion(backend: Backend, owner: str, body: Body) -> Draft:
    return draft_of(body.parse(CompletionRequest, backend.settings), backend, owner)


def draft_of(request: CompletionRequest, backend: Backend, owner: str) -> Draft:
    sent, source = _dataset_of(request, backend, owner)
    dataset = _described(with_stated_times(sent, request.times, request.groups), request, backend, owner)
    if dataset is not sent:  # The upload stays as it is, for other jobs.
        own = backend.store.dataset(source, with_source=True).source if isinstance(source, str) else None
        source = dataset_bundle(replace(dataset, source=own))
    request = request.placed(dataset)
    admission = admit_completion(request, dataset, backend.settings)
    second: Payload | None = None
    if request.start_from is not None:
        earlier = finished_completion(backend.jobs.get(owner, request.start_from))
        dataset.check_same_shape("start_from", backend.store.dataset(earlier.input_name).observed.shape)
        second = earlier.result_name
    if request.weights is not None:
        weights, second = _dataset_of(request.weights, backend, owner)
        dataset.weighted(weights.observed)
    return Draft("completion", request, Options, admission, source, second)


def draft_update(earlier: Record, backend: Backend, owner: str, body: Body) -> Draft:
    request, options = (
        body.parse(UpdateRequest, backend.settings),
        Options.model_validate(earlier.options, strict=False),
    )
    if backend.store.exists(earlier.start_name) and options.solver.name == "glrm" and "updates" not in earlier.sources:
        raise InvalidInput("A job with weights takes no updates, since the new entries have none.")
    new = _dataset_of(request, backend, owner)[0]
    expect(len((old := backend.store.dataset(earlier.input_name)).observed))
    dataset = merged(old, new, backend.settings.size_limits)
    dataset = _described(dataset, request, backend, owner)
    admission = admit_completion(options, dataset, backend.settings)
    sources = request.model_dump(include={"matrix_id"}, exclude_none=True) | {"updates": earlier.id}
    inherited = {"options": earlier.options, "name": earlier.name, "sources": sources}
    payloads = dataset_bundle(dataset), earlier.result_name, earlier.input_name
    return Draft("completion", request, Options, admission, *payloads, inherited)


def draft_rerun(earlier: Record, backend: Backend, _owner: str, body: Body) -> Draft:
    request, store, settings = body.parse(RerunRequest, backend.settings), backend.store, backend.settings
    if not earlier.options:
        raise Conflict("The job was refused at the start, so it has no data.")
    expect(min(earlier.n_bytes / BYTES_A_CELL, Tier.BRIEF.value))
    dataset, fields = store.dataset(earlier.input_name), earlier.options | request.options
    second, options = (
        earlier.start_name if store.exists(earlier.start_name) else None,
        parsed(_OPTIONS[earlier.kind], fields),
    )
    if isinstance(options, Options):
        if second and options.solver.name != earlier.options["solver"]["name"]:
            raise InvalidInput("A job with weights, or that goes on from another, must keep its solver.")
        options.check_extras(False, False, False, dataset.row_features is not None or dataset.col_features is not None)
        admission = admit_completion(options := options.placed(dataset), dataset, settings)
    elif isinstance(options, DecompositionOptions):
        shape = dataset.observed.shape
        if not second:
            options.check_has_no_gaps(dataset.observed)
        admission = decomposition.admit(
            options, shape, shape[0] * shape[1] if second else len(dataset.observed), settings
        )
    else:
        options.check(dataset.observed, dataset.observed.shape[0])
        admission = recovery.admit(options, dataset.observed, settings)
    inherited = {"options": options.model_dump(mode="json"), "name": earlier.name, "sources": earlier.sources}
    earlier_input = earlier.earlier_input_name if "updates" in earlier.sources else None
    return Draft(earlier.kind, request, type(options), admission, earlier.input_name, second, earlier_input, inherited)


def draft_decomposition(backend: Backend, owner: str, body: Body) -> Draft:
    request = body.parse(DecompositionRequest, backend.settings)
    if request.job_id is not None:
        earlier = finished_completion(backend.jobs.get(owner, request.job_id))
        shape = backend.store.dataset(earlier.input_name).observed.shape
        admission = decomposition.admit(request, shape, shape[0] * shape[1], backend.settings)
        return Draft("decomposition", request, DecompositionOptions, admission, earlier.input_name, earlier.result_name)
    dataset, source = _dataset_of(request, backend, owner)
    request.check_has_no_gaps(dataset.observed)
    admission = decomposition.admit(request, dataset.observed.shape, len(dataset.observed), backend.settings)
    return Draft("decomposition", request, DecompositionOptions, admission, source)


def draft_recovery(backend: Backend, owner: str, body: Body) -> Draft:
    request = body.parse(RecoveryRequest, backend.settings)
    operator, source = _dataset_of(request.operator, backend, owner)
    request.check(operator.observed, len(request.measurements))
    admission = recovery.admit(request, operator.observed, backend.settings)
    return Draft(
        "recovery", request, RecoveryOptions, admission, source, {"measurements": np.array(request.measurements)}
    )


def _name_of(sources: dict[str, str], owner: str, backend: Backend) -> str | None:
    if "matrix_id" in sources:
        return backend.matrices.get(owner, sources["matrix_id"]).description.get("name")
    return backend.jobs.get(owner, sources["job_id"]).name if "job_id" in sources else None


def _described(dataset: Dataset, request: Described, backend: Backend, owner: str) -> Dataset:
    sides: dict[Any, MatrixSource | None] = {"row": request.row_features, "col": request.col_features}
    for side, source in sides.items():
        if source:
            expect(len(dataset.observed))
            table = _dataset_of(source, backend, owner, with_source=True)[0]
            dataset = with_features(dataset, side, table, backend.settings.size_limits)
    return dataset


def _dataset_of(
    request: MatrixSource, backend: Backend, owner: str, with_source: bool = False
) -> tuple[Dataset, Payload]:
    if request.matrix_id is None:
        dataset = request.inline_dataset(backend.limits_for("npy"))
        return dataset, dataset_bundle(dataset)
    matrix = backend.matrices.get(owner, request.matrix_id)
    expect(min(matrix.description["n_observed"] + matrix.description["n_rows"], Tier.BRIEF.value))
    backend.matrices.mark_used(matrix.id)
    return backend.store.dataset(matrix.id, with_source=with_source), matrix.id
