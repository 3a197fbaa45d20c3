"""Downloads of a job's arrays."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from core.errors import TooLarge
from core.formats.numbers import write_csv
from core.formats.numpy_files import write_npy
from service.dependencies import FinishedJob, TheBackend
from service.openapi import BINARY
from worker.tasks.completion import array_of

router = APIRouter(prefix="/v1/jobs", tags=["results"])


@router.get("/{job_id}/arrays/{name}", response_class=StreamingResponse, responses={200: {"content": BINARY}})
def download_array(
    record: FinishedJob,
    backend: TheBackend,
    name: str,
    format: Literal["npy", "csv"] = "npy",
    index: Annotated[int, Query(ge=0, description="Which `draw`.")] = 0,
) -> StreamingResponse:
    """Stream one of the job's arrays.

    A completion has `matrix` and `fitted`; `lower` and `upper` with an interval; `draw` with draws; and the parts of
    `u @ diag(s) @ vt + outer(row_offsets, col_scales) + outer(row_scales, col_offsets)`.
    """
    array, limit = array_of(backend.store, record, name, index), backend.settings.max_download_cells
    if array.size > limit:
        raise TooLarge(
            f"{name} has {array.size:,} cells ({8 * array.size / 1e9:,.1f} GB); the limit is {limit:,}. "
            "Ask for the cells that you need with predict, or download the factors."
        )
    content = write_npy(array.shape, array.blocks) if format == "npy" else write_csv(array.blocks)
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return StreamingResponse(content, media_type="application/octet-stream", headers=headers)
