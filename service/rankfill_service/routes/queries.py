"""Questions to a finished completion. None of them fits anything again."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from fastapi import APIRouter, Request, Response

from rankfill.data import intake
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.labels import Names
from rankfill.model.model import Model
from rankfill.predictors.low_rank import RowModel
from rankfill.queries.cells import cells_or_averages
from rankfill.queries.ranking import top_unseen
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body, receive
from rankfill_service.dependencies import FinishedCompletion, FinishedJob, TheBackend
from rankfill_service.openapi import json_body
from rankfill_service.replies import json_reply, to_json
from rankfill_service.schemas.completions import (
    JobLabels,
    Predictions,
    PredictRequest,
    Top,
    TopRequest,
    Transformed,
    TransformRequest,
)
from rankfill_service.schemas.matrices import dense_array
from rankfill_worker.jobs.documents import load_document
from rankfill_worker.jobs.record import Record
from rankfill_worker.tasks.completion import load_model

router = APIRouter(prefix="/v1/jobs", tags=["results"])


@router.post("/{job_id}/predict", response_model=Predictions, openapi_extra=json_body(PredictRequest))
async def predict(request: Request, record: FinishedCompletion, backend: TheBackend) -> Response:
    """The values of single cells, exactly as `matrix` has them."""
    return await _answer(_predict, request, backend, record)


@router.post("/{job_id}/transform", response_model=Transformed, openapi_extra=json_body(TransformRequest))
async def transform(request: Request, record: FinishedCompletion, backend: TheBackend) -> Response:
    """Fill the gaps of new rows."""
    return await _answer(_transform, request, backend, record)


@router.post("/{job_id}/top", response_model=Top, openapi_extra=json_body(TopRequest))
async def top(request: Request, record: FinishedCompletion, backend: TheBackend) -> Response:
    """Each row's highest fills among the columns that it has not seen."""
    return await _answer(_top, request, backend, record)


@router.get("/{job_id}/labels", response_model=JobLabels)
def get_labels(record: FinishedJob, backend: TheBackend) -> Response:
    """The labels that a file gave to the matrix's rows and columns, and so to the factors'."""
    labels = load_document(backend.store, record.input_name).labels
    return json_reply(to_json({side: names and names.array.to_pylist() for side, names in vars(labels).items()}))


async def _answer(
    query: Callable[[Backend, Record, Body], bytes], request: Request, backend: Backend, record: Record
) -> Response:
    async with receive(request, backend, backend.settings.max_json_bytes) as body:
        return json_reply(await body.handled_by(query, backend, record))


def _predict(backend: Backend, record: Record, body: Body) -> bytes:
    asked = body.parse(PredictRequest, backend.settings)
    model, document = load_model(backend.store, record)
    rows = _lines("row", asked.rows, asked.row_labels, document.labels.rows, model.shape[0])
    cols = _lines("col", asked.cols, asked.col_labels, document.labels.cols, model.shape[1])
    if len(rows) != len(cols):
        raise InvalidInput(f"rows and cols differ in length: {len(rows)} and {len(cols)}.")
    values = cells_or_averages(model, rows, cols, "fitted" if asked.fitted else "matrix")
    bounds = {
        view: cells_or_averages(model, rows, cols, view) if model.coverage else None for view in ("lower", "upper")
    }
    by_label = asked.row_labels is not None or asked.col_labels is not None
    return to_json({"values": values, **bounds, "unknown": (rows < 0) | (cols < 0) if by_label else None})


def _transform(backend: Backend, record: Record, body: Body) -> bytes:
    asked = body.parse(TransformRequest, backend.settings)
    model, document = load_model(backend.store, record)
    sent = dense_array(asked.matrix)
    width = model.shape[1]
    limits = backend.settings.size_limits
    cols = (
        np.arange(width)
        if asked.col_labels is None
        else _known("col", None, asked.col_labels, document.labels.cols, width)
    )
    limits.check_shape(sent.shape)
    if len(np.unique(cols)) < len(cols):
        raise InvalidInput("col_labels names a column twice.")
    if sent.shape[1] != len(cols):
        raise InvalidInput(f"matrix has {sent.shape[1]} columns, but needs {len(cols)}.")
    if len(sent) * width > (limit := backend.settings.max_json_values):
        raise TooLarge(f"These rows have {len(sent) * width:,} cells at full width; the limit is {limit:,}.")
    matrix = np.full((len(sent), width), np.nan)
    matrix[:, cols] = sent
    rows = model.factors or _row_model(backend, record.owner, record.id)
    filled = model.limits.clip(rows.fill(intake.from_dense(matrix, limits, allow_empty=True).whole()), np.arange(width))
    filled = np.where(np.isnan(matrix), filled, matrix)
    return to_json({"matrix": filled.take(cols, axis=1)})


def _top(backend: Backend, record: Record, body: Body) -> bytes:
    asked = body.parse(TopRequest, backend.settings)
    model, document = load_model(backend.store, record)
    labels, rows = document.labels, np.arange(model.shape[0])
    if asked.rows is not None or asked.row_labels is not None:
        rows = _known("row", asked.rows, asked.row_labels, labels.rows, model.shape[0])
    _check_top_size(backend, model, len(rows), asked.n)
    names = labels.rows.at(rows) if labels.rows else [None] * len(rows)
    found = [
        {
            "row": row,
            "row_label": name,
            "cols": cols,
            "col_labels": labels.cols and labels.cols.at(cols),
            "values": values,
        }
        for row, name, (cols, values) in zip(rows.tolist(), names, top_unseen(model, rows, asked.n), strict=True)
    ]
    return to_json({"rows": found})


def _check_top_size(backend: Backend, model: Model, n_rows: int, count: int) -> None:
    for what, size, limit in (
        ("look at", n_rows * model.shape[1], backend.settings.max_download_cells),
        ("return", n_rows * (min(count, model.shape[1]) + 10), backend.settings.max_json_values),
    ):
        if size > limit:
            raise TooLarge(f"This would {what} {size:,} values; the limit is {limit:,}. Ask for fewer rows at a time.")


def _lines(
    side: str, indices: list[int] | None, labels: list[str] | None, names: Names | None, size: int
) -> np.ndarray:
    """Indices, with -1 for a label that the job has not seen."""
    if (indices is None) == (labels is None):
        raise InvalidInput(f"Give exactly one of {side}s and {side}_labels.")
    if labels is not None:
        if names is None:
            raise InvalidInput(f"{side}_labels: the job's matrix has no such labels. Ask by index.")
        return names.find(labels)
    lines = np.array(indices, dtype=np.int64)
    intake.check_indices(f"{side}s", lines, size)
    return lines


def _known(
    side: str, indices: list[int] | None, labels: list[str] | None, names: Names | None, size: int
) -> np.ndarray:
    lines = _lines(side, indices, labels, names, size)
    if (lines < 0).any():
        raise InvalidInput(f"{side}_labels[{lines.argmin()}] is not a label of the job's matrix.")
    return lines


@lru_cache(maxsize=8)
def _row_model(backend: Backend, owner: str, job_id: str) -> RowModel:
    return RowModel.learn(load_model(backend.store, backend.jobs.get(owner, job_id))[0])
