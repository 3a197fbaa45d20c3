"""Turns the command line's words into the same options that the API takes."""

import json
from typing import Any

from pydantic import ValidationError

from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from rankfill.pipelines.options import Options
from rankfill_service.messages import describe


def completion_options(solver: str, assignments: list[str]) -> Options:
    """A name such as `interval` or `validation` sets that option; any other sets a parameter of the solver."""
    parameters: dict[str, Any] = {"name": solver}
    options: dict[str, Any] = {"solver": parameters}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InvalidInput("--set takes NAME=VALUE, such as --set max_iterations=50.")
        (options if name in Options.model_fields else parameters)[name] = _value(text)
    try:
        return Options.model_validate_json(json.dumps(options))
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from None


def reading_options(**given: Any) -> dict[str, Any]:
    chosen = {name: value for name, value in given.items() if value is not None}
    try:
        ReadOptions(**{"format": "csv", **chosen})
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from None
    return chosen


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
