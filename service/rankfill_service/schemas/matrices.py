"""The ways to send a matrix."""

from collections.abc import Sequence, Sized
from datetime import datetime
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from rankfill.data import intake
from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput, refusing
from rankfill.data.reading import ReadOptions
from rankfill.data.schema import Strict
from rankfill.kernels.arrays import Flags, Floats
from rankfill.pipelines.inspection import Inspection
from rankfill.portable.frames import apply_mask

# NaN and infinity get past the parser, so that a mask can hide them and a refusal can name their cell.
Number = Annotated[float, Field(allow_inf_nan=True)]
Rows = Annotated[list[Annotated[list[Number | None], Field(fail_fast=True)]], Field(fail_fast=True)]
Mask = Annotated[
    list[Annotated[list[Annotated[bool, Field(strict=False)]], Field(fail_fast=True)]], Field(fail_fast=True)
]
IndexList = Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Field(fail_fast=True)]


class Entries(Strict):
    """The observed entries, as parallel arrays with indices from 0."""

    n_rows: int = Field(ge=1)
    n_cols: int = Field(ge=1)
    rows: IndexList
    cols: IndexList
    values: list[Number] | None = Field(None, fail_fast=True, description="Left out, the entries are events.")


class MatrixSource(Strict):
    matrix: Rows | None = Field(None, description="Rows of numbers, with null for a gap.")
    mask: Mask | None = Field(None, description="For `matrix`, and of its shape. True or 1 is observed.")
    entries: Entries | None = None
    matrix_id: str | None = Field(None, max_length=100, description="A matrix that was uploaded.")
    duplicates: intake.Duplicates = Field("refuse", description="What to do when `entries` gives a cell two values.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in self.sources().values()) != 1:
            raise ValueError(f"give exactly one of {', '.join(self.sources())}")
        if self.mask is not None and self.matrix is None:
            raise ValueError("mask goes only with matrix")
        return self

    def sources(self) -> dict[str, object]:
        return {"matrix": self.matrix, "entries": self.entries, "matrix_id": self.matrix_id}

    def inline_dataset(self, limits: intake.SizeLimits) -> Dataset:
        if (sent := self.entries) is None:
            return Dataset(intake.from_dense(dense_array(self.matrix or [], self.mask), limits))
        rows, cols = np.array(sent.rows, dtype=np.int32), np.array(sent.cols, dtype=np.int32)
        values = np.ones(len(rows)) if sent.values is None else np.array(sent.values)
        observed = intake.from_entries((sent.n_rows, sent.n_cols), rows, cols, values, limits, self.duplicates)
        return Dataset(observed, has_values=sent.values is not None).with_events(rows, cols)


class UploadOptions(ReadOptions):
    name: str | None = Field(None, max_length=255, description="The file's, which its jobs then take.")


class StoredMatrix(Inspection):
    id: str
    name: str | None = None
    format: str
    created_at: datetime
    expires_at: datetime = Field(description="Moves on each time a job uses the matrix.")


def dense_array(rows: list[list[float | None]], mask: list[list[bool]] | None = None) -> Floats:
    """With NaN in the gaps."""
    shape = len(rows), len(rows[0]) if rows else 0
    _check_lengths("matrix", rows, shape)
    matrix = np.array(rows, dtype=np.float64).reshape(shape)
    if mask is not None:
        _check_lengths("mask", mask, shape)
        with refusing():
            return apply_mask(matrix, np.reshape(mask, shape))
    gaps: Flags = np.isnan(matrix)
    if gaps.sum() != sum(row.count(None) for row in rows):
        row, col = next((i, j) for i, j in np.argwhere(gaps).tolist() if rows[i][j] is not None)
        raise InvalidInput(f"matrix[{row}][{col}] is NaN, which JSON does not have. Write null for a gap.")
    return matrix


def _check_lengths(name: str, rows: Sequence[Sized], shape: tuple[int, int]) -> None:
    if len(rows) != shape[0]:
        raise InvalidInput(f"{name} has {len(rows)} rows, but matrix has {shape[0]}.")
    for index, row in enumerate(rows):
        if len(row) != shape[1]:
            raise InvalidInput(f"{name}[{index}]: row {index} has {len(row)} cells, but matrix[0] has {shape[1]}.")
