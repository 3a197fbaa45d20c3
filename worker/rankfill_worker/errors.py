"""What can go wrong with a job, short of bad input."""

import redis


class NotFound(Exception):
    """No such thing, or not for this owner."""


class Conflict(Exception):
    """The job is not in a state that allows this."""


class QueueFull(Exception):
    pass


class Outage(Exception):
    """The S3 store or the Dask cluster cannot be used just now."""


# Down, slow, loading, out of memory or unable to write: all pass by themselves or with the operator's help.
UNAVAILABLE = redis.RedisError, Outage
