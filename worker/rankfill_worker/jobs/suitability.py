"""The check at a start that this Redis can do the work, and will not lose it. What cannot pass by itself is named."""

import logging
import ssl
import time
from contextlib import suppress

import redis

from rankfill_worker.errors import UNAVAILABLE, retrying
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import connect
from rankfill_worker.logs import log
from rankfill_worker.settings import Settings, StartupError

_STARTUP_SECONDS = 30
_KEY, _RQ_KEY = "rankfill:probe", "rq:probe"
COMMANDS = {
    **dict.fromkeys(("get", "mget", "exists", "del", "hgetall", "smembers", "scard", "zcard"), (_KEY,)),
    **dict.fromkeys(("set", "hget", "hdel", "sadd", "srem", "zrem"), (_KEY, "1")),
    **dict.fromkeys(("hset", "hincrby", "hincrbyfloat", "zadd"), (_KEY, "1", "1")),
    **dict.fromkeys(("zrange", "zrangebyscore", "zrevrangebylex"), (_KEY, "1", "1")),
    **dict.fromkeys(("rpush", "blpop", "expire"), (_RQ_KEY, "1")),
    "llen": (_RQ_KEY,),
    "eval": ("return", "0"),
    "publish": (keys.CHANGES, "1"),
    "subscribe": (keys.CHANGES,),
}
"""All that rankfill and RQ send besides ping, info, multi, exec and discard, each with arguments to try it with."""


def check_redis(settings: Settings) -> None:
    with connect(settings) as client:
        try:
            _wait_for(client)
            info = client.info()
            if info.get("cluster_enabled") or info.get("redis_mode") == "sentinel":
                raise StartupError(
                    "This Redis is in cluster mode, or is a Sentinel. rankfill needs one primary: turn cluster mode "
                    "off, or name the Sentinels as redis+sentinel://HOST:PORT/SERVICE."
                )
            denied = _denied(client, COMMANDS | ({"wait": ("0", "0")} if settings.redis_replicas else {}))
        except redis.ResponseError as error:
            raise StartupError(f"Redis refused a command that rankfill needs: {error}") from error
        if denied:
            raise StartupError(
                f"The user in RANKFILL_REDIS_URL may not run {', '.join(denied)}. It needs those commands, "
                "the keys ~rankfill:* and ~rq:*, and the channels &rankfill:*."
            )
        _check_durable(client, info, settings)


def _check_durable(client: redis.Redis, info: dict[str, object], settings: Settings) -> None:
    changes = []
    if info.get("maxmemory_policy", "noeviction") != "noeviction":
        changes.append("`maxmemory-policy noeviction`")
    if not (info.get("aof_enabled") or settings.redis_replicas):
        changes.append("`appendonly yes` and `appendfsync always`")
    if changes and not settings.allow_unsafe_redis:
        raise StartupError(
            f"This Redis can lose accepted jobs. Set {', and '.join(changes)} in its configuration, "
            "or accept the risk with RANKFILL_ALLOW_UNSAFE_REDIS=true."
        )
    with suppress(redis.ResponseError):  # Hosted servers often disable CONFIG.
        if client.config_get("appendfsync").get("appendfsync") != "always":
            log("without `appendfsync always`, a power cut can lose the latest jobs", logging.WARNING)


def _denied(client: redis.Redis, commands: dict[str, tuple[str, ...]]) -> list[str]:
    """Within MULTI a command is checked as it is queued, and DISCARD then runs none of them."""
    denied, connection = [], client.connection_pool.get_connection()
    try:
        for name, arguments in {"multi": (), **commands, "discard": ()}.items():
            connection.send_command(name, *arguments)
            try:
                connection.read_response()
            except redis.ResponseError as error:
                if name == "multi":
                    return [name]
                denied += [] if isinstance(error, redis.OutOfMemoryError) else [name]
        return denied
    finally:
        connection.disconnect()
        client.connection_pool.release(connection)


def _wait_for(client: redis.Redis) -> None:
    deadline = time.monotonic() + _STARTUP_SECONDS

    def may_yet_answer(error: Exception) -> bool:
        is_away = isinstance(error, redis.ConnectionError | redis.TimeoutError)
        is_refused = isinstance(error, redis.AuthenticationError) or _tls_failure(error)
        return isinstance(error, redis.BusyLoadingError) or (is_away and not is_refused and time.monotonic() < deadline)

    try:
        for attempt in retrying(may_yet_answer):
            with attempt:
                client.ping()
    except redis.AuthenticationError as error:
        raise StartupError("Redis refused the user or password in RANKFILL_REDIS_URL.") from error
    except redis.ResponseError:
        raise
    except UNAVAILABLE as error:
        if failure := _tls_failure(error):
            raise StartupError(
                f"TLS to Redis failed: {getattr(failure, 'verify_message', None) or failure.reason}. "
                "For a certificate from a private authority, add ?ssl_ca_certs=FILE to RANKFILL_REDIS_URL."
            ) from error
        raise StartupError(f"Redis did not answer at RANKFILL_REDIS_URL within {_STARTUP_SECONDS} s.") from error


def _tls_failure(error: BaseException | None) -> ssl.SSLError | None:
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return error if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError) else None
