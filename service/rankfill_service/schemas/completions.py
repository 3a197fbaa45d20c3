"""A completion, and the questions that its model answers."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rankfill.data.schema import Strict
from rankfill.pipelines.options import Options
from rankfill_service.schemas.jobs import JobOptions
from rankfill_service.schemas.matrices import IndexList, MatrixSource, Rows

LabelList = Annotated[list[str], Field(fail_fast=True)]


class Timed(Strict):
    times: list[str | float] | None = Field(
        None, fail_fast=True, description="A date or a number for each row, where no column tells the time."
    )
    groups: list[str | int] | None = Field(None, fail_fast=True, description="The entity of each row.")


class Described(Strict):
    row_features: MatrixSource | None = Field(None, description="A row for each row, matched by label or position.")
    col_features: MatrixSource | None = Field(None, description="A row for each column.")


class UpdateRequest(JobOptions, Described, MatrixSource):
    """New or changed entries. They may have new rows and columns, by label or beyond the job's shape."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"entries": {"n_rows": 5, "n_cols": 3, "rows": [4], "cols": [0], "values": [5]}}]
        }
    )


class CompletionRequest(JobOptions, Options, Timed, Described, MatrixSource):
    """Exactly one of `matrix`, `entries` and `matrix_id`, and how to fill its gaps."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"matrix": [[1, 2, 5], [2, 4, 10], [3, 6, 15], [4, 8, None]], "recommend": True},
                {
                    "matrix": [[1, 2], [2, 4], [3, 0]],
                    "mask": [[True, True], [True, True], [True, False]],
                    "solver": {"name": "enm"},
                },
                {
                    "entries": {
                        "n_rows": 3,
                        "n_cols": 2,
                        "rows": [0, 0, 1, 1, 2],
                        "cols": [0, 1, 0, 1, 0],
                        "values": [1, 2, 2, 4, 3],
                    },
                    "interval": 0.9,
                    "fail_on": ["not_converged", "underdetermined"],
                },
            ]
        }
    )

    start_from: str | None = Field(
        None, max_length=100, description="For `als`: an earlier job whose fit to start from."
    )

    weights: MatrixSource | None = Field(None, description="For `glrm`, and of the matrix's shape. The default is 1.")

    @model_validator(mode="after")
    def _suits_the_solver(self) -> Self:
        self.check_extras(
            self.start_from is not None,
            self.weights is not None,
            (self.times, self.groups) != (None, None),
            bool(self.row_features or self.col_features),
        )
        return self


class PredictRequest(Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [3, 0], "cols": [2, 1]}]})

    rows: IndexList | None = None
    cols: IndexList | None = None
    row_labels: LabelList | None = Field(None, description="In place of `rows`, for a file with labels.")
    col_labels: LabelList | None = None
    fitted: bool = Field(False, description="The model's own value, also where a cell was observed.")


class Predictions(BaseModel):
    values: list[float]
    lower: list[float] | None = Field(description="If the job asked for an interval.")
    upper: list[float] | None
    unknown: list[bool] | None = Field(description="With labels: true where one is new, and an average stands in.")


class TransformRequest(Timed):
    model_config = ConfigDict(json_schema_extra={"examples": [{"matrix": [[5, None, None]]}]})

    matrix: Rows = Field(description="New rows, as wide as the job's matrix, with null for a gap.")
    col_labels: LabelList | None = Field(
        None, description="The labels of these rows' columns: any of the job's, in any order."
    )
    text: dict[str, list[str | None]] = Field(
        {}, description="These rows' other columns, by name: any of those that the job's labels list under `text`."
    )


class Transformed(BaseModel):
    matrix: list[list[float]]
    text: dict[str, list[str | None]] = Field(description="As sent, with the gaps of categories filled.")
    unseen: dict[str, list[str]] = Field(description="Up to 20 new words of each category. They count as gaps.")


class TopRequest(Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [3], "n": 10}]})

    rows: IndexList | None = Field(None, description="Left out: every row.")
    row_labels: LabelList | None = None
    n: int = Field(10, ge=1, lt=2**31)


class RowTop(BaseModel):
    row: int
    row_label: str | None
    col_labels: list[str] | None
    cols: list[int] = Field(description="Unobserved columns, the highest fill first. Fewer than `n` if fewer remain.")
    values: list[float]


class Top(BaseModel):
    rows: list[RowTop]


class JobLabels(BaseModel):
    rows: list[str] | None
    cols: list[str] | None
    text: list[str] = Field(description="The columns other than numbers that bear on the fills.")
