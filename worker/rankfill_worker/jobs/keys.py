"""Every Redis key of ours."""

QUEUED = "rankfill:queued"
RUNNING = "rankfill:running"
EXPIRY = "rankfill:expiry"
"""Ids of every kind, by the time at which they expire."""
TRASH = "rankfill:trash"
"""Names in the array store, by the time from which they may be deleted."""
WEBHOOKS = "rankfill:webhooks"
"""Job ids, by the time of their next delivery."""
TURNS = "rankfill:turns"
"""For each owner, when a job of theirs last started."""
STORED_BYTES = "rankfill:stored-bytes"
"""By owner."""
TALLIES = "rankfill:tallies"
WORKER_ALIVE = "rankfill:worker-alive"
STORE = "rankfill:store"
"""The mark of the array store that the API uses."""
CHANGES = "rankfill:changes"
"""The channel on which the id of each changed job is published."""


def record(any_id: str) -> str:
    return f"rankfill:record:{any_id}"


def worker_alive_on(hostname: str) -> str:
    return f"{WORKER_ALIVE}:{hostname}"


def lease(job_id: str) -> str:
    return f"rankfill:lease:{job_id}"


def commit(mark: str) -> str:
    return f"rankfill:commit:{mark}"


def line(lane: str, owner: str) -> str:
    """One owner's queued jobs, by their age."""
    return f"rankfill:line:{lane}:{owner}"


def waiting(lane: str) -> str:
    """The owners who have a line."""
    return f"rankfill:waiting:{lane}"


def counts(batch_id: str) -> str:
    return f"rankfill:counts:{batch_id}"


def listing(owner: str) -> str:
    return f"rankfill:jobs-of:{owner}"


def models(owner: str) -> str:
    """A hash from each name to its job's id."""
    return f"rankfill:models-of:{owner}"


def idempotency(owner: str, key_hash: str) -> str:
    return f"rankfill:idempotency:{key_hash}:{owner}"
