"""Downloads from a finished job."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from rankfill.data.reading import ReadOptions
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.formats.reader import read_content
from rankfill.model.file import model_file
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body, receive
from rankfill_service.dependencies import FinishedCompletion, FinishedJob, TheBackend
from rankfill_service.openapi import BINARY
from rankfill_worker.errors import NotFound
from rankfill_worker.jobs.record import Record
from rankfill_worker.tasks.completion import load_model
from rankfill_worker.tasks.kinds import TASKS

router = APIRouter(prefix="/v1/jobs", tags=["results"])

_STREAM: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: {"content": BINARY}}}


@router.get("/{job_id}/arrays/{name}", **_STREAM)
def download_array(
    record: FinishedJob, backend: TheBackend, name: str, options: Annotated[OutputOptions, Query()]
) -> StreamingResponse:
    """Stream one of the job's arrays.

    A completion has `matrix` and `fitted`; `lower` and `upper` with an interval; `draw` with draws; the lists `filled`
    and `top`; and the parts of `u @ diag(s) @ vt + outer(row_offsets, col_scales) + outer(row_scales, col_offsets)`.
    For an uploaded table, `matrix` in a table format is that table, with its gaps filled.
    A name that the job does not have is answered with those that it has.
    """
    downloads = TASKS[record.kind].downloads(record, backend.store, backend.settings, options)
    if name not in downloads:
        raise NotFound(f"The job has no such array. It has {', '.join(downloads)}.")
    return _attachment(
        downloads[name]().within(backend.settings.max_download_cells).write(options.format), f"{name}.{options.format}"
    )


@router.get("/{job_id}/model", **_STREAM)
def download_model(record: FinishedCompletion, backend: TheBackend) -> StreamingResponse:
    """The model as one file, which `rankfill.load` opens. It holds the job's data too."""
    model = load_model(backend.store, record, with_source=True)
    return _attachment(model_file(model, backend.store.result_json(record.result_name)), "model.rankfill")


@router.post("/{job_id}/pairs", openapi_extra={"requestBody": {"required": True, "content": BINARY}}, **_STREAM)
async def fill_pairs(
    request: Request, record: FinishedCompletion, backend: TheBackend, options: Annotated[ReadOptions, Query()]
) -> StreamingResponse:
    """Send a table of row ids and column ids, and get it back as CSV with their values."""
    async with receive(request, backend, backend.settings.max_upload_bytes, as_file=True) as body:
        content = await body.read_by(_pairs, backend, record, options, format=options.format)
    return _attachment(iter([content]), "pairs.csv")


def _pairs(backend: Backend, record: Record, options: ReadOptions, body: Body) -> bytes:
    outputs = Outputs(
        load_model(backend.store, record, with_source=True), backend.settings.size_limits, OutputOptions(format="csv")
    )
    return b"".join(outputs.pairs(read_content(body.path, backend.settings.size_limits), options))


def _attachment(content: Iterator[bytes | memoryview], file_name: str) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return StreamingResponse(content, media_type="application/octet-stream", headers=headers)
