"""Names that stand for jobs."""

from typing import Annotated

from fastapi import APIRouter, Path, Request

from rankfill.data.errors import InvalidInput
from rankfill_service.backend import Backend
from rankfill_service.bodies import Body, with_body
from rankfill_service.dependencies import Owner, TheBackend, finished_completion
from rankfill_service.openapi import json_body
from rankfill_service.schemas.recommendations import ModelTarget, NamedModel, NamedModels
from rankfill_worker.errors import NotFound

router = APIRouter(prefix="/v1/models", tags=["models"])

Name = Annotated[str, Path(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]


@router.put("/{name}", openapi_extra=json_body(ModelTarget))
async def name_model(request: Request, name: Name, backend: TheBackend, owner: Owner) -> NamedModel:
    """Let the name stand for this job in every `/v1/jobs/{id}` route. It moves at once, and its job never expires."""
    return await with_body(request, _name, backend, owner, name)


@router.get("")
def list_models(backend: TheBackend, owner: Owner) -> NamedModels:
    """Your names, and their jobs."""
    return NamedModels(models=[NamedModel(name=name, job_id=own) for name, own in backend.jobs.models(owner).items()])


@router.get("/{name}")
def get_model(name: Name, backend: TheBackend, owner: Owner) -> NamedModel:
    """The job that has the name now."""
    if (job_id := backend.jobs.models(owner).get(name)) is None:
        raise NotFound("There is no such model.")
    return NamedModel(name=name, job_id=job_id)


@router.delete("/{name}", status_code=204)
def delete_model(name: Name, backend: TheBackend, owner: Owner) -> None:
    """Remove the name. Its job then expires as any other does."""
    backend.jobs.name(owner, name, None)


def _name(backend: Backend, owner: str, name: str, body: Body) -> NamedModel:
    if name.startswith("job_"):
        raise InvalidInput("A model's name cannot start with job_, as ids do.")
    record = finished_completion(backend.jobs.get(owner, body.parse(ModelTarget, backend.settings).job_id))
    backend.jobs.name(owner, name, record.id)
    return NamedModel(name=name, job_id=record.id)
