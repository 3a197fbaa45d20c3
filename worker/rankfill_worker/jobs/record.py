"""A job, and the only transitions that it can make. Each is a pure function from one record to the next."""

import secrets
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["completion", "decomposition", "recovery"]


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELED = "canceled"

    @property
    def is_final(self) -> bool:
        return self not in (Status.QUEUED, Status.RUNNING)


class Lane(StrEnum):
    """The queues, in the order in which a worker looks at them."""

    SMALL = "small"
    LARGE = "large"
    BATCH = "batch"


class Progress(BaseModel):
    """The latest iteration."""

    phase: str = Field(description="`search`, `tune`, `validate`, `fit` or `correct`.")
    iteration: int
    residual: float
    objective: float
    rank: int
    seconds: float


class JobError(BaseModel):
    code: str = Field(
        description="A warning named in `fail_on`, `invalid_input`, `worker_died`, "
        "`out_of_memory`, `damaged`, `timeout` or `internal`."
    )
    message: str


class Webhook(BaseModel):
    url: str
    state: Literal["pending", "delivered", "failed"] = "pending"
    tries: int = 0


def now() -> datetime:
    return datetime.now(UTC)


class Idempotency(BaseModel):
    """Hashes of the caller's key and of the request that came with it."""

    key: str
    request: str


class Stored(BaseModel):
    """What every record in Redis has."""

    model_config = ConfigDict(frozen=True)
    noun: ClassVar[str]
    """Also the start of the id."""

    format: Literal[1] = 1
    id: str
    owner: str
    created_at: datetime = Field(default_factory=now)
    expires_at: datetime | None = None
    idempotency: Idempotency | None = None
    n_bytes: int = 0
    """Of its arrays. They count against its owner."""

    @classmethod
    def new_id(cls) -> str:
        return f"{cls.noun}_{secrets.token_hex(16)}"

    @property
    def array_names(self) -> list[str]:
        return []

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= now()

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Record(Stored):
    noun = "job"

    kind: Kind
    name: str | None = None
    options: dict[str, Any]
    sources: dict[str, str] = Field(default_factory=dict)
    """The ids that the request named its data by."""
    lane: Lane
    memory: int = 0
    """The estimate, in bytes."""
    status: Status = Status.QUEUED
    attempts: int = 0
    token: str | None = None
    """Names the attempt that may report and publish; after success, the one that did."""
    worker: str | None = None
    progress: Progress | None = None
    error: JobError | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    keep: bool = False
    names: list[str] = Field(default_factory=list)
    """Of the models that stand for it."""
    webhook: Webhook | None = None
    batch_id: str | None = None
    custom_id: str | None = None

    @staticmethod
    def source_names(job_id: str) -> tuple[str, str]:
        """The input, and a second source, such as an earlier result. Both are stored before the record is."""
        return f"{job_id}.input", f"{job_id}.start"

    @property
    def input_name(self) -> str:
        return self.source_names(self.id)[0]

    @property
    def start_name(self) -> str:
        return self.source_names(self.id)[1]

    @property
    def earlier_input_name(self) -> str:
        """Of the job that an update goes on from."""
        return f"{self.id}.earlier"

    @property
    def result_name(self) -> str:
        return f"{self.id}.result-{self.token}"

    @property
    def checkpoint_name(self) -> str:
        return f"{self.id}.checkpoint"

    @property
    def array_names(self) -> list[str]:
        return [self.input_name, self.start_name, self.result_name, self.checkpoint_name] + [
            self.earlier_input_name
        ] * ("updates" in self.sources)

    def mentions(self, words: str) -> bool:
        about = self.id, self.name, self.custom_id, self.kind, self.status, self.options.get("solver", {}).get("name")
        text = " ".join(filter(None, (*about, *self.names, f"{self.created_at:%Y-%m-%d}"))).casefold()
        return all(word in text for word in words.casefold().split())

    def is_run_by(self, attempt: Record) -> bool:
        return self.status is Status.RUNNING and self.token == attempt.token

    def claimed(self, worker: str) -> Record:
        token, attempts = secrets.token_hex(8), self.attempts + 1
        return self.changed(status=Status.RUNNING, token=token, worker=worker, attempts=attempts, started_at=now())

    def requeued(self, refund: bool) -> Record:
        attempts = self.attempts - refund
        return self.changed(status=Status.QUEUED, token=None, worker=None, attempts=attempts, progress=None)

    def ended(self, status: Status, retention: float, error: JobError | None = None) -> Record:
        return self.changed(status=status, error=error, worker=None, completed_at=now()).kept(self.keep, retention)

    def kept(self, keep: bool, retention: float) -> Record:
        expires = self.status.is_final and not (keep or self.names)
        return self.changed(keep=keep, expires_at=now() + timedelta(seconds=retention) if expires else None)
