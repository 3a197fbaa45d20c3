"""Uploaded matrices."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response

from core.formats.numpy_files import read_npy, read_npz
from core.intake import Duplicates
from service.backend import Backend
from service.bodies import Body, receive
from service.dependencies import Owner, Sender, TheBackend, TheSender
from service.openapi import BINARY
from service.schemas.matrices import StoredMatrix
from worker.jobs.matrices import MatrixRecord

router = APIRouter(prefix="/v1/matrices", tags=["matrices"])

Format = Literal["npy", "npz"]


@router.post("", status_code=201, openapi_extra={"requestBody": {"required": True, "content": BINARY}})
async def upload_matrix(
    request: Request,
    response: Response,
    backend: TheBackend,
    sender: TheSender,
    format: Format,
    duplicates: Duplicates = "refuse",
) -> StoredMatrix:
    """Store a file, for jobs to name by `matrix_id`.

    In `npy`, NaN is missing. `npz` is what `scipy.sparse.save_npz` writes: stored entries, zeros too, are observed.
    """
    async with receive(request, backend, backend.settings.max_upload_bytes, as_file=True) as body:
        record = await body.handled_by(_store, backend, sender, format, duplicates)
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


def _store(backend: Backend, sender: Sender, format: Format, duplicates: Duplicates, body: Body) -> MatrixRecord:
    idempotency = sender.idempotency(body)
    if earlier := backend.database.replay(MatrixRecord, sender.owner, idempotency):
        return earlier
    assert isinstance(body.content, Path)
    limits = backend.settings.size_limits
    observed = read_npy(body.content, limits) if format == "npy" else read_npz(body.content, limits, duplicates)
    description = {
        "format": format,
        "n_rows": observed.shape[0],
        "n_cols": observed.shape[1],
        "n_observed": len(observed),
    }
    record = MatrixRecord(
        id=MatrixRecord.new_id(), owner=sender.owner, description=description, idempotency=idempotency
    )
    with backend.writing(record.id):
        backend.store.write(record.id, {"observed": observed})
        return backend.matrices.add(record)


def _view(record: MatrixRecord) -> StoredMatrix:
    return StoredMatrix.model_validate(
        record.model_dump(include={"id", "created_at", "expires_at"}) | record.description
    )
