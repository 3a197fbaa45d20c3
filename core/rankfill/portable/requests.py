"""A call's keywords, sorted by the step that they are for."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from .frames import as_labels, is_table

_ONE_COLUMN, _LISTS = (
    {"row_id", "col_id", "value", "sheet", "time"},
    {"missing", "exclude", "include", "categories", "types", "real", "group"},
)
READING = _ONE_COLUMN | _LISTS | {"format", "layout", "header", "skip_lines", "skip_footer", "duplicates"}
READING |= {"delimiter", "decimal", "thousands", "encoding", "date_order"}
WRITING = {"whole_numbers", "fill_empty_columns", "keep_formulas"}

FORMATS = {name: name for name in ("csv", "tsv", "xlsx", "xlsm", "xls", "ods", "parquet", "mtx", "npy", "npz")}
FORMATS |= {name: name for name in ("dta", "sav", "sas7bdat", "xpt")}
FORMATS |= {"pq": "parquet", "tab": "tsv", "zsav": "sav"}
_NOT_TEXT = ("xlsb", "json", "zip", "feather", "mat", "h5", "rds", "rda", "rdata", "por", "bz2", "xz")


@dataclass(frozen=True)
class Request:
    reading: dict[str, Any]
    writing: dict[str, Any]
    """For the one download that `complete` makes."""
    fields: dict[str, Any]
    """Those of a completion."""

    @classmethod
    def of(cls, data: Any, keywords: dict[str, Any]) -> Self:
        given = {name: value for name, value in keywords.items() if value is not None}
        if isinstance(given.get("solver"), str):
            given["solver"] = {"name": given["solver"]}
        for name in given.keys() & _ONE_COLUMN:
            [given[name]] = as_labels([given[name]])
        if isinstance(types := given.get("types"), dict):
            given["types"] = list(map(":".join, zip(as_labels(types), types.values(), strict=True)))
        for name in given.keys() & _LISTS:
            given[name] = as_labels([given[name]] if np.isscalar(given[name]) else given[name])
        if "periods" in given:
            given["periods"] = np.atleast_1d(given["periods"])
        given |= timed(given.get("times"), given.get("groups"))
        if is_table(data):
            given = {"skip_footer": 0, "fill_empty_columns": True} | given
        reading, writing = ({name: given.pop(name) for name in given.keys() & own} for own in (READING, WRITING))
        return cls(plain(reading), writing, given)

    def with_column_indices(self, labels: list[str] | None) -> dict[str, Any]:
        """The fields, where a bound or a loss that names its column by label has the index instead."""
        fields = plain(self.fields)
        for name in "bounds", "solver":
            for item in fields[name].get("columns", ()) if isinstance(fields.get(name), dict) else ():
                if isinstance(item, dict) and isinstance(label := item.get("column"), str):
                    if label not in (labels or ()):
                        raise ValueError(f"{name}.columns: no column of numbers is named {label}.")
                    item["column"] = (labels or []).index(label)
        return fields


def check_is_for_fitting(keywords: dict[str, Any]) -> None:
    if misplaced := sorted(keywords.keys() & WRITING):
        raise ValueError(f"`{misplaced[0]}` is for `complete`, or for a fit's `array` and `frame`, and not for `fit`.")


def timed(times: Any, groups: Any) -> dict[str, Any]:
    """Those of the two that are given, as text. Times that are numbers stay numbers."""
    given = {name: np.asarray(own) for name, own in (("times", times), ("groups", groups)) if own is not None}
    return {
        name: own.tolist() if name == "times" and own.dtype.kind in "fiu" else as_labels(own)
        for name, own in given.items()
    }


def features_reading(data: Any) -> dict[str, Any]:
    """The options for reading features, which are never a long table."""
    is_text = isinstance(data, str | os.PathLike) and format_of(Path(data)) not in ("npy", "npz", "mtx")
    return {"layout": "wide"} if is_text or is_table(data) else {}


def format_of(path: Path) -> str:
    """By the name's ending. Anything unknown is taken for delimited text."""
    ending = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
    if ending in _NOT_TEXT:
        raise ValueError(f"rankfill does not handle .{ending}. It does {', '.join(dict.fromkeys(FORMATS.values()))}.")
    return FORMATS.get(ending, "csv")


def plain(value: Any) -> Any:
    """A copy with Python's own numbers and lists in place of numpy's."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
