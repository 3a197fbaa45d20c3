"""What can go wrong with a job, short of bad input."""

from collections.abc import Iterator
from typing import Any

import redis
import stamina


class NotFound(Exception):
    """No such thing, or not for this owner."""


class Conflict(Exception):
    """The job is not in a state that allows this."""


class QueueFull(Exception):
    """As many jobs are waiting as the operator allows."""


class Outage(Exception):
    """The S3 store or the Dask cluster cannot be used just now."""


# Down, slow, loading, out of memory or unable to write: all pass by themselves or with the operator's help.
UNAVAILABLE = redis.RedisError, Outage


def retrying(on: Any, seconds: float | None = None) -> Iterator[stamina.Attempt]:
    """Attempts, a few a second, for so long or else for ever."""
    return iter(stamina.retry_context(on, None, seconds, wait_initial=0.05, wait_max=0.25, wait_jitter=0.02))
