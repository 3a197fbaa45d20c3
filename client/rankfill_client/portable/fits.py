"""What can be asked of a finished completion, whether it is in this process or on a server."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from .frames import (
    as_array,
    as_frame,
    as_labels,
    column_labels,
    is_frame,
    is_table,
    text_columns,
    with_fills,
    with_numbers,
    with_words,
)
from .requests import Request, features_reading, timed

Progress = Callable[[dict[str, Any]], object]
"""Gets the latest `phase`, `iteration`, `residual`, `objective`, `rank` and `seconds`."""


class RankfillWarning(UserWarning):
    """There is a reason to doubt a result."""


class BaseFit(ABC):
    """A finished completion. Rows and columns are asked for by position where an integer is given, else by label."""

    result: dict[str, Any]
    """The rank, the validation, the warnings and the history, as a job's `result` has them."""

    @abstractmethod
    def array(self, name: str = "matrix", **options: Any) -> np.ndarray:
        """Such as `matrix`, `lower`, `u`, or `draw` with an `index`."""

    def frame(self, name: str = "matrix", **options: Any) -> Any:
        """An array with its labels, or a list such as `filled`. For a table, `matrix` and its kin are that table."""
        return as_frame(self._table(name, as_table=True, **options))

    def predict(
        self,
        rows: Any = None,
        cols: Any = None,
        *,
        row_labels: Any = None,
        col_labels: Any = None,
        fitted: bool = False,
    ) -> np.ndarray:
        """The values of single cells. Labels that are integers go in `row_labels` and `col_labels`."""
        answer = self._ask("predict", fitted=fitted, **_keys("row", rows, row_labels), **_keys("col", cols, col_labels))
        if answer["unknown"] is not None and (count := np.count_nonzero(answer["unknown"])):
            message = f"unknown_labels: {count:,} of the cells have a label that the fit never saw, and get an average."
            warnings.warn(message, RankfillWarning, stacklevel=2)
        return np.asarray(answer["values"], dtype=float)

    def transform(self, rows: Any, *, times: Any = None, groups: Any = None) -> Any:
        """New rows with their gaps filled, with no refit. A table's columns are matched by name, and others pass."""
        if not is_table(rows):
            return np.asarray(self._ask("transform", matrix=as_array(rows), **timed(times, groups))["matrix"])
        frame = rows if is_frame(rows) else rows.to_pandas()
        (positions, labels), text = self._matched(frame), text_columns(frame, self.labels["text"] or [])
        answer = self._ask(
            "transform", matrix=as_array(frame.iloc[:, positions]), col_labels=labels, text=text, **timed(times, groups)
        )
        for name, words in answer["unseen"].items():
            message = f"unseen_levels: in {name}, the fit never saw {', '.join(words)}. Those count as gaps."
            warnings.warn(message, RankfillWarning, stacklevel=2)
        filled = np.asarray(answer["matrix"])
        return with_words(with_numbers(frame, positions, filled), answer["text"]) if is_frame(rows) else filled

    def top(self, n: int, rows: Any = None, *, row_labels: Any = None) -> list[dict[str, Any]]:
        """For each row, its `n` highest fills among the columns that it has not seen."""
        return self._ask("top", n=int(n), **_keys("row", rows, row_labels))["rows"]

    def recommend(
        self,
        n: int,
        rows: Any = None,
        *,
        row_labels: Any = None,
        history: Any = None,
        only: Any = None,
        exclude: Any = None,
    ) -> list[dict[str, Any]]:
        """For each row, or for a new row's `history`, the `n` columns that it is likeliest to take up and like.

        `history` is columns, or a dictionary from columns to values. `only` and `exclude` are columns too.
        """
        lists = {
            name: _columns(own)
            for name, own in (("history", history), ("only", only), ("exclude", exclude))
            if own is not None
        }
        answer = self._ask("recommend", n=int(n), **_keys("row", rows, row_labels), **lists)
        if answer["unknown"]:
            message = (
                f"unknown_labels: the fit never saw {len(answer['unknown']):,} columns, such as {answer['unknown'][0]}."
            )
            warnings.warn(message, RankfillWarning, stacklevel=2)
        return answer["rows"]

    def similar(
        self, n: int = 10, *, rows: Any = None, cols: Any = None, row_labels: Any = None, col_labels: Any = None
    ) -> list[dict[str, Any]]:
        """For each of these rows, or columns, the `n` most like it."""
        return self._ask("similar", n=int(n), **_keys("row", rows, row_labels), **_keys("col", cols, col_labels))[
            "similar"
        ]

    def update(self, data: Any, *, row_features: Any = None, col_features: Any = None, **reading: Any) -> Self:
        """A new fit with these new or changed entries too, which may have new rows and columns. This one stays."""
        is_listed = (self.result["structure"] or {}).get("long") and features_reading(data)
        parts = Request.of(data, ({"layout": "long"} if is_listed else {}) | reading)
        if parts.fields:
            raise TypeError(f"update takes only a file's reading options, and not {', '.join(parts.fields)}.")
        updated = self._updated(data, parts.reading, {"row": row_features, "col": col_features})
        updated._warn()
        return updated

    @cached_property
    def labels(self) -> dict[str, list[str] | None]:
        """Those of the `rows` and of the `cols`, where the data had any, and the columns of `text` that are used."""
        return self._ask("labels")

    def _completed(self, data: Any, **options: Any) -> Any:
        """The data that was fitted, filled: a DataFrame for a DataFrame, and otherwise an array."""
        if is_frame(data):
            return with_fills(data, self.frame("matrix", **options))
        filled = self.array("matrix", **options)
        return filled.astype(np.float32) if getattr(data, "dtype", None) == np.float32 else filled

    def _warn(self) -> None:
        for warning in self.result["warnings"]:
            warnings.warn(f"{warning['code']}: {warning['message']}", RankfillWarning, stacklevel=4)

    def _matched(self, frame: Any) -> tuple[list[int], list[str] | None]:
        """The positions of the frame's columns that the fit knows, and their labels."""
        numeric = [position for position, dtype in enumerate(frame.dtypes) if dtype.kind in "fiu"]
        if self.labels["cols"] is None:
            return list(range(frame.shape[1])) if frame.shape[1] == self.result["n_cols"] else numeric, None
        names, known, text = column_labels(frame), set(self.labels["cols"]), set(self.labels["text"] or ())
        positions = [position for position, name in enumerate(names) if name in known]
        strangers = [names[position] for position in numeric if names[position] not in known | text]
        if not (positions or text & set(names)) or (strangers and len(positions) < len(known)):
            absent = [name for name in self.labels["cols"] if name not in names]
            raise ValueError(f"Columns are matched by name. These rows lack {absent[:10]}, and have {strangers[:10]}.")
        return positions, [names[position] for position in positions]

    @abstractmethod
    def _updated(self, data: Any, reading: dict[str, Any], features: dict[str, Any]) -> Any: ...

    @abstractmethod
    def _table(self, name: str, **options: Any) -> Any:
        """A download, as an Arrow table."""

    @abstractmethod
    def _ask(self, question: str, **request: Any) -> dict[str, Any]:
        """The answer of the route with this name. Lists may be arrays, both ways, and a matrix's gaps are NaN."""


def _keys(side: str, keys: Any, labels: Any) -> dict[str, Any]:
    if keys is not None:
        keys = [keys] if np.isscalar(keys) else keys
        kind = "O" if isinstance(next(iter(keys), 0), tuple) else np.asarray(keys).dtype.kind
        if kind in "iu" or not len(keys):
            return {f"{side}s": np.asarray(keys, dtype=np.int64)} | _keys(side, None, labels)
    labels = keys if labels is None else labels
    return {} if labels is None else {f"{side}_labels": as_labels([labels] if np.isscalar(labels) else labels)}


def _columns(asked: Any) -> Any:
    """Integers are positions, and anything else is a label."""
    if hasattr(asked, "items"):
        return {as_labels([key])[0]: float(value) for key, value in asked.items()}
    return [
        int(own) if isinstance(own, int | np.integer) else as_labels([own])[0]
        for own in ([asked] if np.isscalar(asked) else asked)
    ]
