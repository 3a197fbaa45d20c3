"""What a completion says about itself."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from rankfill.data.entries import Observed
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


class ResultWarning(BaseModel):
    code: WarningCode
    message: str


class ColumnValidation(BaseModel):
    column: int
    n_held_out: int
    rmse: float
    baseline_rmse: float


class Validation(BaseModel):
    """The error of the same solver on entries that it did not see. The final fit uses all entries."""

    rmse: float
    baseline_rmse: float = Field(description="Of column means, on the same entries.")
    n_held_out: int
    unit: Literal["data", "column_standard_deviations"]
    columns: list[ColumnValidation] | None = Field(description="Where columns have their own scale.")


class Suspects(BaseModel):
    """The entries that look like gross errors. The first thousand are here, and all in the array `suspects`."""

    count: int
    rows: list[int]
    cols: list[int]

    @classmethod
    def among(cls, observed: Observed, positions: Indices) -> "Suspects":
        first = positions[:1000]
        return cls(count=len(positions), rows=observed.rows[first].tolist(), cols=observed.cols[first].tolist())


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
    corrections: list[str] = Field(description="Of `order` and `neighbors`, those added to the low-rank part.")
    suspects: Suspects | None = Field(description="From a robust fit.")
    warnings: list[ResultWarning]
    history: list[Iteration]
