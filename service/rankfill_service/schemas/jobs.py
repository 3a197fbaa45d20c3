"""A job, as callers see it."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from rankfill.data.schema import Strict
from rankfill.export.results import INLINE_CELLS
from rankfill.model.report import Report
from rankfill.pipelines.decomposition import DecompositionReport
from rankfill.pipelines.recovery import RecoveryReport
from rankfill_worker.jobs.record import JobError, Kind, Progress, Record, Status


class JobOptions(Strict):
    """What any submission may ask for."""

    name: str | None = Field(None, max_length=255, description="For people. Left out, it is that of the upload.")
    keep: bool = Field(False, description="Never let the result expire.")
    webhook_url: str | None = Field(None, max_length=2000, description="Where to post when the job ends.")


class RerunRequest(JobOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"options": {"solver": {"name": "enm"}}}]})

    options: dict[str, Any] = Field({}, description="Those of the job's options that are to change, such as `solver`.")


class CompletionResult(Report):
    kind: Literal["completion"]
    matrix: list[list[float]] | None = Field(
        description=f"Observed cells exactly as sent, the others filled. Null above {INLINE_CELLS:,} cells."
    )
    lower: list[list[float]] | None = Field(description="With `interval`, and under the same limit on size.")
    upper: list[list[float]] | None


class DecompositionResult(DecompositionReport):
    kind: Literal["decomposition"]


class RecoveryResult(RecoveryReport):
    kind: Literal["recovery"]
    matrix: list[list[float]] | None = Field(description=f"With `shape`, up to {INLINE_CELLS:,} cells.")
    vector: list[float] | None = Field(description="Without `shape`, under the same limit.")


class JobSummary(BaseModel):
    id: str
    name: str | None
    kind: Kind
    solver: str | None
    status: Status
    attempts: int = Field(description="How often it has been started. More than once, if a worker died.")
    progress: Progress | None
    error: JobError | None
    created_at: datetime
    started_at: datetime | None
    completed_at: datetime | None
    expires_at: datetime | None = Field(description="Null until the job ends, and for one that is kept.")
    keep: bool
    batch_id: str | None
    custom_id: str | None
    webhook_state: Literal["pending", "delivered", "failed"] | None


class Job(JobSummary):
    result: Annotated[CompletionResult | DecompositionResult | RecoveryResult, Field(discriminator="kind")] | None


class JobPage(BaseModel):
    jobs: list[JobSummary]
    next_cursor: str | None = Field(description="A search may give a short page, and still have more.")


def summary_of(record: Record) -> dict[str, Any]:
    shown = record.model_dump(mode="json", include=set(JobSummary.model_fields))
    return (
        {"id": record.id}
        | shown
        | {
            "solver": record.options.get("solver", {}).get("name"),
            "webhook_state": record.webhook and record.webhook.state,
        }
    )
