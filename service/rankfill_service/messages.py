"""Validation errors as one line for people."""

from collections.abc import Mapping, Sequence
from typing import Any

_SHOWN_ERRORS = 3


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
