"""Downloads from a finished job."""

import math
import re
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from rankfill.data.reading import ReadOptions
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.formats.reader import read_content
from rankfill.model.file import model_file
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body, with_body
from rankfill_service.dependencies import FinishedCompletion, FinishedJob, TheBackend
from rankfill_service.effort import BYTES_A_CELL, expect
from rankfill_service.helpers import Attachment, Pieces
from rankfill_service.kept_models import expect_loading
from rankfill_service.openapi import BINARY, file_body
from rankfill_worker.errors import NotFound
from rankfill_worker.jobs.record import Record
from rankfill_worker.tasks.completion import load_model
from rankfill_worker.tasks.kinds import TASKS

router = APIRouter(prefix="/v1/jobs", tags=["results"])

_WORK_A_WORKBOOK_CELL = 50
_STREAM: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: {"content": BINARY}}}


@router.get("/{job_id}/arrays/{name}", **_STREAM)
async def download_array(
    record: FinishedJob, backend: TheBackend, name: str, options: Annotated[OutputOptions, Query()]
) -> Response:
    """Stream one of the job's arrays.

    A completion has `matrix` and `fitted`; `lower` and `upper` with an interval; `draw` with draws; the lists `filled`
    and `top`; and the parts of `u @ diag(s) @ vt + outer(row_offsets, col_scales) + outer(row_scales, col_offsets)`.
    For an uploaded table, `matrix` in a table format is that table, with its gaps filled.
    A name that the job does not have is answered with those that it has.
    """
    return Attachment(partial(_array, backend, record, name, options), _named(f"{name}.{options.format}"))


@router.get("/{job_id}/model", **_STREAM)
async def download_model(record: FinishedCompletion, backend: TheBackend) -> Response:
    """The model as one file, which `rankfill.load` opens. It holds the job's data too."""
    return Attachment(partial(_model, backend, record), _named("model.rankfill"))


@router.post("/{job_id}/pairs", openapi_extra=file_body("Put in a file of ids that the job's own file has."), **_STREAM)
async def fill_pairs(
    request: Request, record: FinishedCompletion, backend: TheBackend, options: Annotated[ReadOptions, Query()]
) -> Response:
    """Send a table of row ids and column ids, and get it back as CSV with their values."""
    content = await with_body(request, _pairs, backend, record, options, as_file=True)
    return Response(content, headers=_named("pairs.csv"), media_type=Attachment.media_type)


def _array(backend: Backend, record: Record, name: str, options: OutputOptions) -> Pieces:
    expect_loading(record)
    downloads = TASKS[record.kind].downloads(record, backend.store, backend.settings, options)
    if name not in downloads:
        raise NotFound(f"The job has no such array. It has {', '.join(downloads)}.")
    download = downloads[name]().within(backend.settings.max_download_cells)
    # A table is made from the file that was sent, and a workbook's cells are slow.
    source_cells = 0 if options.format == "npy" else record.n_bytes / BYTES_A_CELL
    expect(max(download.cells, source_cells) * (_WORK_A_WORKBOOK_CELL if options.format.startswith("xls") else 1))
    return download.write(options.format)


def _model(backend: Backend, record: Record) -> Pieces:
    expect_loading(record)
    expect(record.n_bytes / BYTES_A_CELL or math.inf)
    model = load_model(backend.store, record, with_source=True)
    return model_file(model, backend.store.result_json(record.result_name))


def _pairs(backend: Backend, record: Record, options: ReadOptions, body: Body) -> bytes:
    expect_loading(record)
    limits, model = backend.limits_for(options.format), load_model(backend.store, record, with_source=True)
    return b"".join(Outputs(model, limits, OutputOptions(format="csv")).pairs(read_content(body.path, limits), options))


def _named(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": 'attachment; filename="{}"'.format(re.sub(r"[^A-Za-z0-9._-]", "_", file_name))}
