"""The connection to Redis, which finds the new primary after a failover."""

from functools import cache
from typing import Any, cast
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel

from rankfill_worker.settings import Settings, StartupError

_TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 1, "socket_timeout": 3}
_SENTINEL_PORT = 26379


def connect(settings: Settings) -> redis.Redis:
    """Fails fast: callers get a 503 and workers try again. Only a broken connection is tried once more."""
    if settings.redis_url is None:
        raise StartupError("Set RANKFILL_REDIS_URL, or run `rankfill serve`, which starts a Redis server of its own.")
    url, retry = settings.redis_url.get_secret_value(), Retry(NoBackoff(), 1, (redis.ConnectionError,))
    try:
        if "+sentinel" in url.partition(":")[0]:
            return _by_sentinel(url, retry)
        options = _TIMEOUTS | parse_url(url)
        options["connection_class"] = _following_failovers(options.get("connection_class", redis.Connection))
        return redis.Redis.from_pool(redis.ConnectionPool(retry=retry, **options))
    except ValueError as error:
        raise StartupError(
            "RANKFILL_REDIS_URL must start with redis://, rediss:// or unix://, "
            "or read redis+sentinel://HOST:PORT,HOST:PORT/SERVICE."
        ) from error


def text(reply: object) -> str:
    """RQ needs a connection that leaves replies as bytes."""
    return cast(bytes, reply).decode()


def _by_sentinel(url: str, retry: Retry) -> redis.Redis:
    parts = urlsplit(url)
    (user, at, hosts), (_, service, *database) = parts.netloc.rpartition("@"), parts.path.split("/")
    scheme = parts.scheme.removesuffix("+sentinel")
    options = _TIMEOUTS | parse_url(f"{scheme}://{user}{at}primary/{''.join(database)}?{parts.query}")
    del options["host"]
    options |= {"ssl": True} if options.pop("connection_class", None) else {}
    own = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    own |= {name: value for name, value in options.items() if name.startswith(("ssl", "socket"))}
    addresses = [
        (host.hostname or "", host.port or _SENTINEL_PORT)
        for host in (urlsplit(f"//{own}") for own in hosts.split(","))
    ]
    sentinel = Sentinel(addresses, sentinel_kwargs=own | {"retry": Retry(NoBackoff(), 0)})
    return sentinel.master_for(service, retry=retry, **options)


@cache
def _following_failovers(base: Any) -> Any:
    """A primary that has become a replica keeps its connections, and only a fresh one reaches the new primary."""

    class Connection(base):  # type: ignore[misc]
        def read_response(self, *args: Any, **options: Any) -> Any:
            try:
                return super().read_response(*args, **options)
            except redis.ResponseError as error:
                if not (isinstance(error, redis.ReadOnlyError) or "READONLY" in str(error)):  # As a script reports it.
                    raise
                self.disconnect()
                raise redis.ConnectionError("the server is a replica") from error

    return Connection
