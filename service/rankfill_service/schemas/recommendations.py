"""Recommendations, similar rows and columns, and named models."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from rankfill.data.schema import Strict
from rankfill_service.schemas.completions import LabelList, TopRequest
from rankfill_service.schemas.matrices import IndexList

Columns = Annotated[list[int | str], Field(fail_fast=True)]


class RecommendRequest(TopRequest):
    """A column is an index or a label."""

    history: Columns | dict[str, float] | None = Field(
        None, description="In place of `rows`: a new row's columns, or its value for each."
    )
    only: Columns | None = None
    exclude: Columns | None = None


class RowRecommendation(BaseModel):
    row: int | None = Field(description="Null for a history, and for a label that the job has not seen.")
    row_label: str | None
    cols: list[int] = Field(description="Never one that the row has. Fewer than `n` if fewer remain.")
    col_labels: list[str] | None
    values: list[float] = Field(description="Scores, which order one row's columns.")
    popular: bool = Field(description="True where nothing is known of the row, and so it gets what is popular.")


class Recommendations(BaseModel):
    rows: list[RowRecommendation]
    unknown: list[str] = Field(description="The labels of columns that the job has not seen, and has passed over.")


class SimilarRequest(Strict):
    """Exactly one of the four lists."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"cols": [0], "n": 2}]})

    rows: IndexList | None = None
    cols: IndexList | None = None
    row_labels: LabelList | None = None
    col_labels: LabelList | None = None
    n: int = Field(10, ge=1, lt=2**31)


class Neighbors(BaseModel):
    index: int
    label: str | None
    indices: list[int] = Field(description="The most alike first.")
    labels: list[str] | None
    values: list[float] = Field(description="Cosines, shrunk for those of which little is known.")


class Similar(BaseModel):
    similar: list[Neighbors]


class ModelTarget(Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"job_id": "put in the id of a finished completion"}]})

    job_id: str = Field(max_length=100, description="A completion that has succeeded.")


class NamedModel(BaseModel):
    name: str
    job_id: str


class NamedModels(BaseModel):
    models: list[NamedModel]
