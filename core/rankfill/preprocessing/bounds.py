"""The range that fills must stay in: the caller's, and the one that the entries make plain."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from rankfill.data.entries import Entries, Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.gaps import Cells
from rankfill.data.labels import Labels
from rankfill.data.schema import Strict
from rankfill.kernels.arrays import Floats, Indices, rms

# A model is precise where its error is under this share of a column's deviation.
_PRECISE = 0.25


class _Range(Strict):
    lower: float | None = None
    upper: float | None = None

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.lower is not None and self.upper is not None and self.lower > self.upper:
            raise ValueError("lower is above upper")
        return self


class ColumnBounds(_Range):
    column: int | None = Field(None, ge=0, description="Among the columns of numbers, from 0.")
    label: str | None = Field(None, description="Its name in the file, in place of `column`.")

    @model_validator(mode="after")
    def _names_one_column(self) -> Self:
        if (self.column is None) == (self.label is None):
            raise ValueError("give one of column and label")
        return self

    def placed(self, labels: Labels, n_cols: int) -> ColumnBounds:
        if self.label is None:
            return self
        names = [name.casefold() for name in labels.spoken(False, np.arange(n_cols))]
        if names.count(self.label.casefold()) != 1:
            raise InvalidInput(f"bounds: there must be one column of numbers named {self.label[:60]}.")
        return self.model_copy(update={"column": names.index(self.label.casefold()), "label": None})


class Bounds(_Range):
    """Limits on the fills: for the whole matrix, and for single columns in its place. Observed cells stay as sent."""

    columns: list[ColumnBounds] = Field(default=[], fail_fast=True)

    def check(self, n_cols: int) -> None:
        for position, item in enumerate(self.columns):
            if (item.column or 0) >= n_cols:
                raise InvalidInput(
                    f"bounds.columns[{position}].column is {item.column}, but there are {n_cols} columns."
                )


@dataclass(frozen=True, eq=False)
class Limits:
    """The lowest and the highest fill of each column."""

    lower: Floats
    upper: Floats

    @classmethod
    def none(cls, n_cols: int) -> Limits:
        return cls(np.full(n_cols, -np.inf), np.full(n_cols, np.inf))

    @classmethod
    def evident(cls, observed: Entries, per_column: bool, noisy: bool) -> Limits:
        """An extreme where values pile up is the end of a scale, and many values with none negative are amounts.

        Only a model with little noise is trusted to go beyond the range of a hundred values.
        """
        extremes = observed.total(_Extremes.of)
        lowest, highest = extremes.lowest, extremes.highest
        constant = (lowest == highest) & (observed.col_counts >= max(2, observed.shape[0] / 2))
        low, high = (
            (lowest, highest)
            if per_column
            else (np.full_like(lowest, lowest.min()), np.full_like(highest, highest.max()))
        )
        at_ends = observed.total(
            lambda part, _: tuple(part.col_sums(part.values == end[part.cols]) for end in (low, high))
        )
        sizes, at_low, at_high = (counts if per_column else counts.sum() for counts in (observed.col_counts, *at_ends))
        pile = np.where(noisy & (sizes >= 100), 1, np.maximum(5, 0.005 * sizes))
        floor = np.where((low >= 0) & (sizes >= 50), 0.0, -np.inf)
        lower, upper = np.where(at_low >= pile, low, floor), np.where(at_high >= pile, high, np.inf)
        return cls(np.where(constant, lowest, lower), np.where(constant, highest, upper))

    def yielding(self, gaps: Cells, fills: Floats, hidden_cols: Indices, predictions: Floats, truth: Floats) -> Limits:
        """Without the limits that a precise model puts many gaps far beyond, though it puts no known entry there.

        Were such a limit real, the model would overshoot it for known entries too.
        """
        n, cols = len(self.lower), gaps[1]
        counts = np.maximum(np.bincount(hidden_cols, minlength=n), 1)
        unit = max(rms(truth), rms(predictions)) or 1.0
        errors = unit * np.sqrt(np.bincount(hidden_cols, ((predictions - truth) / unit) ** 2, n) / counts)
        means = np.bincount(hidden_cols, truth, n) / counts
        deviations = unit * np.sqrt(np.bincount(hidden_cols, ((truth - means[hidden_cols]) / unit) ** 2, n) / counts)
        is_precise, limits = (counts >= 5) & (errors < _PRECISE * deviations), []
        for sign, limit in (-1, self.lower), (1, self.upper):
            overshoot = np.zeros(n)
            np.maximum.at(overshoot, hidden_cols, sign * (predictions - limit[hidden_cols]))
            beyond = np.bincount(cols, sign * (fills - limit[cols]) > (3 * errors + 2 * overshoot)[cols], n)
            limits.append(np.where(is_precise & (beyond > 0.05 * np.bincount(cols, minlength=n)), sign * np.inf, limit))
        return Limits(*limits)

    def within(self, bounds: Bounds | None) -> Limits:
        """The caller's bounds win over the evident ones."""
        if bounds is None:
            return self
        limits = Limits(self.lower.copy(), self.upper.copy())
        limits._impose(slice(None), bounds)
        for item in bounds.columns:
            assert item.column is not None, "placed first"
            limits._impose(item.column, item)
        return limits

    def _impose(self, where: int | slice, stated: _Range) -> None:
        if stated.lower is not None:
            self.lower[where], self.upper[where] = stated.lower, np.maximum(self.upper[where], stated.lower)
        if stated.upper is not None:
            self.upper[where], self.lower[where] = stated.upper, np.minimum(self.lower[where], stated.upper)

    def leave_gaps_open(self, observed: Entries) -> bool:
        """Whether any gap is in a column whose limits leave a choice."""
        return bool(((observed.col_counts < observed.shape[0]) & (self.lower < self.upper)).any())

    def nearest_whole(self, values: Floats, cols: Indices) -> Floats:
        """Within the limits, unless no whole number is."""
        return self.clip(np.clip(np.rint(values), np.ceil(self.lower[cols]), np.floor(self.upper[cols])), cols) + 0.0

    def clip(self, values: Floats, cols: Indices | slice = slice(None)) -> Floats:
        """The values of cells in these columns, or of whole rows, held within the limits."""
        return np.clip(values, self.lower[cols], self.upper[cols])


@dataclass(frozen=True, eq=False)
class _Extremes:
    """Of each column."""

    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, part: Observed, _rows: slice) -> _Extremes:
        lowest, highest = np.full(part.shape[1], np.inf), np.full(part.shape[1], -np.inf)
        np.minimum.at(lowest, part.cols, part.values)
        np.maximum.at(highest, part.cols, part.values)
        return cls(lowest, highest)

    def __add__(self, other: _Extremes) -> _Extremes:
        return _Extremes(np.minimum(self.lowest, other.lowest), np.maximum(self.highest, other.highest))
