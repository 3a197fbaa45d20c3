"""Running totals for the metrics. They live in Redis, so they outlive the processes that add to them."""

import math
from bisect import bisect_left
from itertools import accumulate

import redis

from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import text
from rankfill_worker.jobs.record import Record, Status
from rankfill_worker.jobs.transaction import Transaction

BUCKET_SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3600, math.inf)


def add_transition(writes: Transaction, before: Record, after: Record) -> None:
    if after.status is Status.RUNNING and after.started_at and before.started_at is None:
        _observe(writes, "wait", (after.started_at - after.created_at).total_seconds())
    if after.status is Status.QUEUED:
        writes.hincrby(keys.TALLIES, "requeued")
    if after.status.is_final:
        writes.hincrby(keys.TALLIES, after.status)
    if before.status is Status.RUNNING and after.completed_at and after.started_at:
        _observe(writes, "run", (after.completed_at - after.started_at).total_seconds())


class Tallies:
    def __init__(self, client: redis.Redis) -> None:
        self._totals = {text(name): float(value) for name, value in client.hgetall(keys.TALLIES).items()}

    def total(self, name: str) -> float:
        return self._totals.get(name, 0.0)

    def cumulative_counts(self, name: str) -> list[float]:
        return list(accumulate(self.total(f"{name}:{bound}") for bound in BUCKET_SECONDS))


def _observe(writes: Transaction, name: str, seconds: float) -> None:
    writes.hincrby(keys.TALLIES, f"{name}:{BUCKET_SECONDS[bisect_left(BUCKET_SECONDS, seconds)]}")
    writes.hincrbyfloat(keys.TALLIES, name, seconds)
