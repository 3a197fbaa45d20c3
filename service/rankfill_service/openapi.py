"""The OpenAPI document. Routes parse their own bodies and answer in problem details, and this says so."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from rankfill_service.problems import MEDIA_TYPE, Problem

BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

_TO_PUT_IN = {
    "job_id": "Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.",
    "matrix_id": "Put in the `id` that `POST /v1/matrices` gave.",
    "batch_id": "Put in the `id` that `POST /v1/batches` gave.",
    "name": "Put in a model's name, or for an array one such as `matrix`.",
}
_REFERENCE = "#/components/schemas/{model}"
_unlisted_models: list[type[BaseModel]] = [Problem]


def file_body(description: str) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": BINARY, "description": description}}


def json_body(model: type[BaseModel]) -> dict[str, Any]:
    _unlisted_models.append(model)
    schema = {"$ref": _REFERENCE.format(model=model.__name__)}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def complete_document(app: FastAPI) -> None:
    generate = app.openapi

    def document() -> dict[str, Any]:
        spec = generate()
        if "Problem" not in spec["components"]["schemas"]:
            _amend(spec)
            _widen_numbers(spec)
        return spec

    app.openapi = document  # type: ignore[method-assign]


def _amend(spec: dict[str, Any]) -> None:
    schemas = spec["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    for model in _unlisted_models:
        schema = model.model_json_schema(ref_template=_REFERENCE)
        schemas.update(schema.pop("$defs", {}), **{model.__name__: schema})
    spec["components"]["schemas"] = {name: _tidied(schemas[name]) for name in sorted(schemas)}
    content = {MEDIA_TYPE: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}}
    for operation in (operation for path in spec["paths"].values() for operation in path.values()):
        for parameter in operation.get("parameters", ()):
            if parameter["in"] == "path" and parameter["name"] in _TO_PUT_IN:
                parameter["description"] = _TO_PUT_IN[parameter["name"]]
        operation["responses"].pop("422", None)
        operation["responses"]["default"] = {"description": "An error. `detail` names the cause.", "content": content}
        # openapi-generator aborts at the `itemSchema` of server-sent events.
        operation["responses"].get("200", {}).get("content", {}).get("text/event-stream", {}).pop("itemSchema", None)
        if "security" in operation:
            operation["security"].append({})


def _tidied(schema: dict[str, Any]) -> dict[str, Any]:
    """Generated clients would name types after the fields' titles, and send defaults that the caller never chose."""
    for field in schema.get("properties", {}).values():
        field.pop("title", None)
        if "const" in field:  # Go's generator tells the members of a union apart by a pattern, but not by a constant.
            field["pattern"] = f"^{field['const']}$"
        if field.get("default", 0) is None or isinstance(field.get("default"), dict | list):
            del field["default"]
    return schema


def _widen_numbers(part: Any) -> None:
    """With no format, generators for Go and Java choose 32 bits."""
    if isinstance(part, dict) and part.get("type") in ("number", "integer"):
        part.setdefault("format", "double" if part["type"] == "number" else "int64")
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _widen_numbers(inner)
