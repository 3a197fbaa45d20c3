"""Turns the command line's words into the same options that the API takes."""

import json
from typing import Any

from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from rankfill.data.schema import parsed
from rankfill.pipelines.options import Options


def completion_options(solver: str, assignments: list[str], **flags: Any) -> Options:
    """A name such as `interval` or `validation` sets that option; any other sets a parameter of the solver."""
    parameters: dict[str, Any] = {"name": solver}
    options: dict[str, Any] = {"solver": parameters} | {name: own for name, own in flags.items() if own is not None}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InvalidInput("--set takes NAME=VALUE, such as --set max_iterations=50.")
        (options if name in Options.model_fields else parameters)[name] = _value(text)
    return parsed(Options, options)


def checked_reading(given: dict[str, Any]) -> dict[str, Any]:
    parsed(ReadOptions, {"format": "csv", **given})
    return given


def stated_bounds(statements: list[str]) -> dict[str, Any] | None:
    bounds: dict[str, Any] = {"columns": []}
    for statement in statements:
        *label, lower, upper = statement.rsplit(":", 2) if ":" in statement else ("?", "?")
        try:
            ends = {name: float(text) for name, text in (("lower", lower), ("upper", upper)) if text}
        except ValueError:
            raise InvalidInput("--bounds takes LOW:HIGH or COLUMN:LOW:HIGH, such as --bounds age:0:120.") from None
        if label:
            bounds["columns"].append({"label": label[0], **ends})
        else:
            bounds |= ends
    return bounds if statements else None


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
