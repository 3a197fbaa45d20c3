"""The base of every model that callers fill in, and its errors as one line for people."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from rankfill.data.errors import InvalidInput

_SHOWN_ERRORS = 3


class Strict(BaseModel):
    """Frozen. An unknown field, a number in quotes and a number that is not finite are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's errors by place and cause, without the input."""
    causes = [
        f"{_place(error['loc'])}: {error['msg'].removeprefix('Value error, ')}"[:300]
        for error in errors[:_SHOWN_ERRORS]
    ]
    more = f"; and {len(errors) - _SHOWN_ERRORS:,} more" if len(errors) > _SHOWN_ERRORS else ""
    return ("; ".join(causes).removeprefix(": ") + more + ".").encode(errors="replace").decode()


def _place(location: Sequence[int | str]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")


def parsed[M: BaseModel](model: type[M], fields: Mapping[str, Any]) -> M:
    """The model from Python values, checked just as if they had been sent as JSON."""
    try:
        return model.model_validate_json(json.dumps(fields))
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from None
