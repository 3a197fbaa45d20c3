"""The connection to Redis, and the check that it will not lose what it is told."""

import logging
import time
from contextlib import suppress
from typing import cast

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rankfill_worker.errors import UNAVAILABLE, retrying
from rankfill_worker.logs import log
from rankfill_worker.settings import Settings, StartupError

_STARTUP_SECONDS = 30


def connect(settings: Settings) -> redis.Redis:
    """Fails fast: callers get a 503 and workers try again. The pool replaces a connection that Redis has closed."""
    if settings.redis_url is None:
        raise StartupError("Set RANKFILL_REDIS_URL, or run `rankfill serve`, which starts a Redis server of its own.")
    url = settings.redis_url.get_secret_value()
    try:
        return redis.Redis.from_url(url, socket_connect_timeout=1, socket_timeout=3, retry=Retry(NoBackoff(), 0))
    except ValueError as error:
        raise StartupError("RANKFILL_REDIS_URL must start with redis://, rediss:// or unix://.") from error


def text(reply: object) -> str:
    """RQ needs a connection that leaves replies as bytes."""
    return cast(bytes, reply).decode()


def check_durable(settings: Settings) -> None:
    with connect(settings) as client:
        _wait_for(client)
        info, changes = client.info(), []
        if info.get("maxmemory_policy", "noeviction") != "noeviction":
            changes.append("`maxmemory-policy noeviction`")
        if not info.get("aof_enabled"):
            changes.append("`appendonly yes` and `appendfsync always`")
        if changes and not settings.allow_unsafe_redis:
            raise StartupError(
                f"This Redis can lose accepted jobs. Set {', and '.join(changes)} in its configuration, "
                "or accept the risk with RANKFILL_ALLOW_UNSAFE_REDIS=true."
            )
        with suppress(redis.ResponseError):  # Hosted servers often disable CONFIG.
            if client.config_get("appendfsync").get("appendfsync") != "always":
                log("without `appendfsync always`, a power cut can lose the latest jobs", logging.WARNING)


def _wait_for(client: redis.Redis) -> None:
    deadline = time.monotonic() + _STARTUP_SECONDS

    def may_yet_answer(error: Exception) -> bool:
        is_away = isinstance(error, UNAVAILABLE) and not isinstance(error, redis.AuthenticationError)
        return isinstance(error, redis.BusyLoadingError) or (is_away and time.monotonic() < deadline)

    try:
        for attempt in retrying(may_yet_answer):
            with attempt:
                client.ping()
    except redis.AuthenticationError as error:
        raise StartupError("Redis refused the user or password in RANKFILL_REDIS_URL.") from error
    except UNAVAILABLE as error:
        raise StartupError(f"Redis did not answer at RANKFILL_REDIS_URL within {_STARTUP_SECONDS} s.") from error
