"""Questions to a finished completion. None of them fits anything again."""

from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response

from rankfill.data.errors import TooLarge
from rankfill.queries import cells, highest, new_rows, recommending, similar
from rankfill.queries.lookup import known_indices_of
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body, with_body
from rankfill_service.dependencies import FinishedCompletion, FinishedJob, TheBackend
from rankfill_service.effort import expect
from rankfill_service.helpers import answer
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
from rankfill_service.schemas.recommendations import Recommendations, RecommendRequest, Similar, SimilarRequest
from rankfill_worker.jobs.record import Record

router = APIRouter(prefix="/v1/jobs", tags=["results"])

_WORK_A_PREDICTION, _WORK_A_NEW_CELL, _WORK_A_LIST = 10, 20, 200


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


@router.post("/{job_id}/recommend", response_model=Recommendations, openapi_extra=json_body(RecommendRequest))
async def recommend(request: Request, record: FinishedCompletion, backend: TheBackend) -> Response:
    """The columns that each row, or a new one, is likeliest to take up and like. The job needs `recommend`."""
    return await _answer(_recommend, request, backend, record)


@router.post("/{job_id}/similar", response_model=Similar, openapi_extra=json_body(SimilarRequest))
async def find_similar(request: Request, record: FinishedCompletion, backend: TheBackend) -> Response:
    """The columns most like each of these columns, or the rows most like each of these rows."""
    return await _answer(_similar, request, backend, record)


@router.get("/{job_id}/labels", response_model=JobLabels)
async def get_labels(request: Request, record: FinishedJob, backend: TheBackend) -> Response:
    """The labels that a file gave to the matrix's rows and columns, and so to the factors'."""
    return json_reply(await answer(request, partial(_labels, backend, record)))


def _labels(backend: Backend, record: Record) -> bytes:
    dataset = backend.store.dataset(record.input_name)
    expect(sum(dataset.observed.shape))
    return to_json(dataset.all_labels())


async def _answer(
    query: Callable[[Backend, Record, Body], bytes], request: Request, backend: Backend, record: Record
) -> Response:
    return json_reply(await with_body(request, query, backend, record))


def _predict(backend: Backend, record: Record, body: Body) -> bytes:
    asked, model = body.parse(PredictRequest, backend.settings), backend.kept_models.get(record, with_source=False)
    expect(_WORK_A_PREDICTION * len(asked.rows or asked.row_labels or ()))
    return to_json(cells.predict(model, **dict(asked)))


def _transform(backend: Backend, record: Record, body: Body) -> bytes:
    asked, model = body.parse(TransformRequest, backend.settings), backend.kept_models.get(record)
    expect(_WORK_A_NEW_CELL * len(asked.matrix) * model.shape[1])
    return to_json(
        new_rows.transform(
            model,
            dense_array(asked.matrix),
            asked.col_labels,
            asked.text,
            asked.times,
            asked.groups,
            backend.settings.max_json_values,
        )
    )


def _top(backend: Backend, record: Record, body: Body) -> bytes:
    asked, model = body.parse(TopRequest, backend.settings), backend.kept_models.get(record)
    rows = known_indices_of(model, "row", asked.rows, asked.row_labels)
    _check_size(backend, len(rows), model.shape[1], asked.n)
    return to_json(highest.top(model, asked.n, rows))


def _recommend(backend: Backend, record: Record, body: Body) -> bytes:
    asked, model = body.parse(RecommendRequest, backend.settings), backend.kept_models.get(record)
    count = 1 if asked.history is not None else len(asked.rows or asked.row_labels or range(model.shape[0]))
    _check_size(backend, count, model.shape[1], asked.n)
    return to_json(recommending.recommend(model, **dict(asked)))


def _similar(backend: Backend, record: Record, body: Body) -> bytes:
    asked, model = body.parse(SimilarRequest, backend.settings), backend.kept_models.get(record)
    rows, cols = asked.rows or asked.row_labels, asked.cols or asked.col_labels
    _check_size(backend, len(rows or cols or ()), model.shape[not rows], asked.n)
    return to_json(similar.similar(model, **dict(asked)))


def _check_size(backend: Backend, n_lists: int, n_candidates: int, length: int) -> None:
    for what, size, limit in (
        ("look at", n_lists * n_candidates, backend.settings.max_download_cells),
        ("return", n_lists * (min(length, n_candidates) + 10), backend.settings.max_json_values),
    ):
        if size > limit:
            raise TooLarge(f"This would {what} {size:,} values; the limit is {limit:,}. Ask for fewer rows at a time.")
    expect(n_lists * (n_candidates + _WORK_A_LIST))
