"""What a completion says about itself."""

from enum import StrEnum
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from rankfill.data.entries import Observed
from rankfill.data.reading import ColumnType
from rankfill.kernels.arrays import Indices
from rankfill.loop.driver import Iteration, StopReason
from rankfill.solvers.choice import AnySolver


class WarningCode(StrEnum):
    """A reason to doubt a result."""

    NOT_CONVERGED = "not_converged"
    EMPTY_ROWS = "empty_rows"
    EMPTY_COLUMNS = "empty_columns"
    DISCONNECTED = "disconnected"
    UNDERDETERMINED = "underdetermined"
    NO_BETTER_THAN_MEANS = "no_better_than_means"
    COLUMNS_WORSE_THAN_MEANS = "columns_worse_than_means"
    RANK_CAPPED = "rank_capped"
    UNMATCHED = "unmatched"
    UNCALIBRATED = "uncalibrated"
    SUSPECT_ENTRIES = "suspect_entries"
    ERROR_IS_LOWER_BOUND = "error_is_lower_bound"
    RANK_REDUCED = "rank_reduced"
    INVALID_CORRELATION = "invalid_correlation"


class ResultWarning(BaseModel):
    code: WarningCode
    message: str


class ColumnValidation(BaseModel):
    column: int
    n_held_out: int
    rmse: float
    baseline_rmse: float
    name: str | None = None
    error: float | None = Field(None, description="`rmse` in the column's own units.")
    baseline_error: float | None = None


class CategoryValidation(BaseModel):
    name: str
    n_held_out: int
    accuracy: float = Field(description="The share of the known words that is named right when each is left out.")
    baseline_accuracy: float = Field(description="Of the commonest word.")


class Validation(BaseModel):
    """The error to expect in the gaps, from entries hidden as the gaps are. The final fit uses all entries."""

    rmse: float
    baseline_rmse: float = Field(description="Of column means, on the same entries.")
    n_held_out: int
    is_lower_bound: bool = Field(False, description="Whether the true error may be well above it. A warning says why.")
    unit: Literal["data", "column_standard_deviations"]
    columns: list[ColumnValidation] | None = Field(description="In a table, and where columns have their own scale.")
    ndcg: float | None = Field(None, description="With a ranking: of each row's first ten, at its held-out entries.")
    recall: float | None = None
    baseline_ndcg: float | None = Field(None, description="Of the most popular columns.")
    baseline_recall: float | None = None
    categories: list[CategoryValidation] = []
    hard_to_predict: list[str] = Field([], description="The columns with gaps that beat their baseline by under 5%.")


class Suspects(BaseModel):
    """The entries that look like gross errors. The first thousand are here, and all in the array `suspects`."""

    count: int
    rows: list[int]
    cols: list[int]

    @classmethod
    def among(cls, observed: Observed, positions: Indices) -> Suspects:
        first = positions[:1000]
        rows = np.searchsorted(observed.starts, first, side="right") - 1
        return cls(count=len(positions), rows=rows.tolist(), cols=observed.cols[first].tolist())


class ColumnStructure(BaseModel):
    column: int | None = Field(description="Its index in the matrix. A column of words has none.")
    name: str | None
    type: ColumnType
    scale: Literal["linear", "square_root", "log"] | None = Field(description="On which a number is modelled.")


class Structure(BaseModel):
    """What was found out about the matrix, and used."""

    symmetric: bool
    long: bool = Field(False, description="Whether the entries came one a line, with their labels.")
    implicit: bool = Field(False, description="Whether they have no values, or all the same one.")
    time: str | None = Field(
        None, description="The column that orders the rows; or `header`, or the request's `times`."
    )
    group: list[str] = Field([], description="The columns that name an entity, or the request's `groups`.")
    periods: list[float] = Field([], description="The lengths of the cycles, in steps along the order.")
    columns: list[ColumnStructure] | None = Field(None, description="The numbers, up to 1,000, and then the words.")


class Report(BaseModel):
    n_rows: int
    n_cols: int
    n_observed: int
    rank: int = Field(description="Of the low-rank part, without the offsets.")
    singular_values: list[float]
    iterations: int
    converged: bool
    stop_reason: StopReason
    solve_seconds: float = Field(description="All the computing: rank search, tuning and validation too.")
    solver: AnySolver = Field(description="The parameters in force, with every default resolved.")
    noise: float | None = Field(
        description="The noise's standard deviation, where the solver has learned it; "
        "in each row's or column's own deviations if `solver.scaling` is not `none`."
    )
    validation: Validation | None = Field(description="Null where it is off or too few entries can be spared.")
    structure: Structure | None = Field(None, description="Jobs from release 0.1.0 have none.")
    corrections: list[str] = Field(
        description="Of `order`, `neighbors`, `scale` and `trees`, those added to the low-rank part."
    )
    left_out: dict[str, str] = Field({}, description="For each of those that was not added, why.")
    suspects: Suspects | None = Field(description="From a robust loss, or where `outliers` has found any.")
    warnings: list[ResultWarning]
    history: list[Iteration]
