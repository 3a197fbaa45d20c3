"""Decompositions and recoveries."""

from typing import Annotated

from pydantic import ConfigDict, Field

from rankfill.data.intake import LARGEST_VALUE
from rankfill.pipelines.decomposition import DecompositionOptions
from rankfill.pipelines.recovery import RecoveryOptions
from rankfill_service.schemas.jobs import JobOptions
from rankfill_service.schemas.matrices import MatrixSource


class DecompositionRequest(JobOptions, DecompositionOptions, MatrixSource):
    """Exactly one of `matrix`, `entries`, `matrix_id` and `job_id`. Rows are the points, and columns the variables."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"matrix": [[1, 2], [2, 3], [4, 9]], "center": True, "variance": 0.95}]}
    )

    job_id: str | None = Field(None, max_length=100, description="A completion, whose filled matrix to decompose.")

    def sources(self) -> dict[str, object]:
        return super().sources() | {"job_id": self.job_id}


class RecoveryRequest(JobOptions, RecoveryOptions):
    """Find a low-rank X from `measurements = operator @ X.ravel()`, or a sparse x from `operator @ x`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"operator": {"matrix": [[1, 0, 1, 2], [0, 1, 1, -1], [1, 1, 0, 1]]}, "measurements": [3, 3, 0]}
            ]
        }
    )

    operator: MatrixSource = Field(description="A row for each measurement. Cells that are not given are zeros.")
    measurements: list[Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]] = Field(
        min_length=1, fail_fast=True
    )
