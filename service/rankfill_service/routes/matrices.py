"""Uploaded matrices."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from rankfill.formats.reader import read_dataset
from rankfill.model.storage import dataset_bundle
from rankfill.pipelines.inspection import Inspection
from rankfill_service.backend import Backend, Reserve
from rankfill_service.bodies import Body, with_body
from rankfill_service.dependencies import Owner, Sender, TheBackend, TheSender
from rankfill_service.helpers import HelperDied
from rankfill_service.openapi import file_body
from rankfill_service.schemas.matrices import StoredMatrix, UploadOptions
from rankfill_worker.jobs.matrices import MatrixRecord

router = APIRouter(prefix="/v1/matrices", tags=["matrices"])


@router.post("", status_code=201, openapi_extra=file_body("Put in a file, and name its `format`."))
async def upload_matrix(
    request: Request,
    response: Response,
    backend: TheBackend,
    sender: TheSender,
    options: Annotated[UploadOptions, Query()],
) -> StoredMatrix:
    """Store a file, for jobs to name by `matrix_id`. For a table, the reply says how it was read.

    In `npy`, NaN is missing. `npz` is what `scipy.sparse.save_npz` writes: stored entries, zeros too, are observed.
    """
    try:
        record = await with_body(request, _store, backend, sender, options, as_file=True)
    except HelperDied:
        raise InvalidInput(f"This is not a valid {options.format} file, or it is too large to read.") from None
    response.headers["Location"] = f"/v1/matrices/{record.id}"
    return _view(record)


@router.get("/{matrix_id}")
def get_matrix(matrix_id: str, backend: TheBackend, owner: Owner) -> StoredMatrix:
    """How the file was read."""
    return _view(backend.matrices.get(owner, matrix_id))


@router.delete("/{matrix_id}", status_code=204)
def delete_matrix(matrix_id: str, backend: TheBackend, owner: Owner) -> None:
    """Remove the upload. Jobs that use it keep their input."""
    backend.matrices.delete(backend.matrices.get(owner, matrix_id).id)
    backend.database.empty_trash()


def _store(backend: Backend, sender: Sender, options: UploadOptions, body: Body) -> MatrixRecord:
    def create(identity: dict[str, Any], reserve: Reserve) -> MatrixRecord:
        backend.database.check_room(sender.owner, 0)
        dataset = read_dataset(
            body.path, ReadOptions(**options.model_dump(exclude={"name"})), backend.limits_for(options.format)
        )
        record = MatrixRecord(
            description={"name": options.name, "format": options.format, **Inspection.of(dataset).model_dump()},
            **identity,
        )
        reserve(record.id)
        return backend.matrices.add(record.changed(n_bytes=backend.store.write(record.id, dataset_bundle(dataset))))

    return backend.create_once(MatrixRecord, sender.owner, sender.idempotency(body), create)


def _view(record: MatrixRecord) -> StoredMatrix:
    return StoredMatrix.model_validate(
        record.model_dump(include={"id", "created_at", "expires_at"}) | record.description
    )
