"""Many completions in one call."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from rankfill.data.schema import Strict
from rankfill_service.schemas.completions import CompletionRequest


class _Item(Strict):
    custom_id: str = Field(min_length=1, max_length=200, description="Your name for the item, unique in the batch.")


class BatchItem(_Item):
    request: CompletionRequest


class BatchRequest(Strict):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"items": [{"custom_id": "a", "request": {"matrix": [[1, 2], [2, 4], [3, None]]}}]}]
        }
    )

    items: list[BatchItem] = Field(min_length=1)


class UncheckedItem(_Item):
    request: CompletionRequest | Any = Field(union_mode="left_to_right")


class UncheckedBatch(Strict):
    """A BatchRequest in which a request that is not valid stays as it was sent, to fail on its own."""

    items: list[UncheckedItem] = Field(min_length=1, fail_fast=True)


class Counts(BaseModel):
    queued: int
    running: int
    succeeded: int
    failed: int
    canceled: int


class Batch(BaseModel):
    id: str
    total: int
    done: bool
    counts: Counts
    created_at: datetime
    expires_at: datetime = Field(description="Moves on for as long as any of its jobs exists.")
