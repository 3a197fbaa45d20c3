"""What can go wrong with a job, short of bad input."""

from collections.abc import Iterator
from typing import Any

import redis
import stamina

from rankfill.data.errors import RankfillError


class NotFound(Exception):
    """No such thing, or not for this owner."""


class Conflict(Exception):
    """The job is not in a state that allows this."""


class QueueFull(Exception):
    """As many of an owner's jobs are waiting as the operator allows."""


class NoRoom(Exception):
    """An owner stores as much as the operator allows."""


class Damaged(RankfillError):
    """One stored file cannot be read, though the store works."""

    code = "damaged"

    def __str__(self) -> str:
        return f"The stored file {self.args[0]} is damaged or cannot be read. Send the data again, or restore the file."


class Unreadable(Damaged):
    """The store fails on one file with an error of its own, which may yet pass."""


class Outage(Exception):
    """The S3 store or the Dask cluster cannot be used just now."""


# Down, slow, loading, out of memory or unable to write: all pass by themselves or with the operator's help.
UNAVAILABLE = redis.RedisError, Outage


def retrying(on: Any, seconds: float | None = None) -> Iterator[stamina.Attempt]:
    """Attempts, a few a second, for so long or else for ever."""
    return iter(stamina.retry_context(on, None, seconds, wait_initial=0.05, wait_max=0.25, wait_jitter=0.02))
