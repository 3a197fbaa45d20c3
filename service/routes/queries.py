"""Questions to a finished completion. None of them fits anything again."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from fastapi import APIRouter, Request, Response

from core import intake
from core.errors import InvalidInput, TooLarge
from core.model import Model
from core.new_rows import RowModel
from core.ranking import top_unseen
from service.backend import Backend
from service.bodies import Body, receive
from service.dependencies import FinishedJob, TheBackend
from service.openapi import json_body
from service.replies import json_reply, to_json
from service.schemas.completions import Predictions, PredictRequest, Top, TopRequest, Transformed, TransformRequest
from service.schemas.matrices import dense_array
from worker.jobs.record import Record
from worker.tasks.completion import load_model

router = APIRouter(prefix="/v1/jobs", tags=["results"])


@router.post("/{job_id}/predict", response_model=Predictions, openapi_extra=json_body(PredictRequest))
async def predict(request: Request, record: FinishedJob, backend: TheBackend) -> Response:
    """The values of single cells, exactly as `matrix` has them."""
    return await _answer(_predict, request, backend, record)


@router.post("/{job_id}/transform", response_model=Transformed, openapi_extra=json_body(TransformRequest))
async def transform(request: Request, record: FinishedJob, backend: TheBackend) -> Response:
    """Fill the gaps of new rows."""
    return await _answer(_transform, request, backend, record)


@router.post("/{job_id}/top", response_model=Top, openapi_extra=json_body(TopRequest))
async def top(request: Request, record: FinishedJob, backend: TheBackend) -> Response:
    """Each row's highest fills among the columns that it has not seen."""
    return await _answer(_top, request, backend, record)


async def _answer(
    query: Callable[[Backend, Record, Body], bytes], request: Request, backend: Backend, record: Record
) -> Response:
    async with receive(request, backend, backend.settings.max_json_bytes) as body:
        return json_reply(await body.handled_by(query, backend, record))


def _predict(backend: Backend, record: Record, body: Body) -> bytes:
    asked, model = body.parse(PredictRequest, backend.settings), load_model(backend.store, record)
    if len(asked.rows) != len(asked.cols):
        raise InvalidInput(f"rows and cols differ in length: {len(asked.rows)} and {len(asked.cols)}.")
    rows, cols = _indices("rows", asked.rows, model.shape[0]), _indices("cols", asked.cols, model.shape[1])
    values = model.cells(rows, cols, "fitted" if asked.fitted else "matrix")
    lower, upper = (
        (model.cells(rows, cols, "lower"), model.cells(rows, cols, "upper")) if model.coverage else (None, None)
    )
    return to_json({"values": values, "lower": lower, "upper": upper})


def _transform(backend: Backend, record: Record, body: Body) -> bytes:
    matrix = dense_array(body.parse(TransformRequest, backend.settings).matrix)
    new = intake.from_dense(matrix, backend.settings.size_limits, allow_empty=True)
    rows = _row_model(backend, record.owner, record.id)
    if new.shape[1] != len(rows.units):
        raise InvalidInput(f"matrix has {new.shape[1]} columns, but the job's matrix has {len(rows.units)}.")
    return to_json({"matrix": rows.fill(new)})


def _top(backend: Backend, record: Record, body: Body) -> bytes:
    asked, model = body.parse(TopRequest, backend.settings), load_model(backend.store, record)
    rows = np.arange(model.shape[0]) if asked.rows is None else _indices("rows", asked.rows, model.shape[0])
    _check_top_size(backend, model, len(rows), asked.n)
    found = zip(rows.tolist(), top_unseen(model, rows, asked.n), strict=True)
    return to_json({"rows": [{"row": row, "cols": cols, "values": values} for row, (cols, values) in found]})


def _check_top_size(backend: Backend, model: Model, n_rows: int, count: int) -> None:
    for what, size, limit in (
        ("look at", n_rows * model.shape[1], backend.settings.max_download_cells),
        ("return", n_rows * (min(count, model.shape[1]) + 10), backend.settings.max_json_values),
    ):
        if size > limit:
            raise TooLarge(f"This would {what} {size:,} values; the limit is {limit:,}. Ask for fewer rows at a time.")


def _indices(name: str, asked: list[int], size: int) -> np.ndarray:
    indices = np.array(asked, dtype=np.int64)
    intake.check_indices(name, indices, size)
    return indices


@lru_cache(maxsize=8)
def _row_model(backend: Backend, owner: str, job_id: str) -> RowModel:
    return RowModel.learn(load_model(backend.store, backend.jobs.get(owner, job_id)))
