"""Compare and set, as one script. MULTI cannot be sent again when its reply is lost, and a full Redis refuses it."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import redis
from redis.client import Pipeline

from rankfill_worker.errors import retrying
from rankfill_worker.jobs import keys

_SCRIPT = Path(__file__).with_name("commit.lua").read_text()
_RESEND_SECONDS, _MARK_SECONDS = 5, 30


class Transaction(Pipeline):
    """Collects Redis commands. They run only if all that was `read` through it is still the same."""

    def __init__(self, client: redis.Redis, needs_room: bool = False) -> None:
        super().__init__(client.connection_pool, client.response_callbacks, False, None)
        self._client, self._needs_room, self._mark = client, needs_room, keys.commit(secrets.token_hex(12))
        self._encode: Callable[[Any], bytes] = client.get_encoder().encode
        self._checks: list[tuple[Any, ...]] = []
        self._last: set[tuple[str, ...]] = set()

    def read(self, *command: str) -> bytes | None:
        reply = cast(bytes | None, self._client.execute_command(*command))
        self._checks.append(("EXPECT", reply or b"", *command))
        return reply

    def finally_run(self, *words: str) -> None:
        """Once, however often it is asked for."""
        self._last.add(words)

    def commit(self) -> bool:
        """False if something that was read has changed. The mark tells a second sending that the first was run."""
        writes = [words for words, _ in self.command_stack]
        if not (writes or self._last or self._needs_room):
            return True
        # A full Redis lets a script do anything once it has begun with a write that takes no memory.
        opening = [] if self._needs_room else [("DEL", self._mark)]
        commands = [*self._checks, *opening, ("SET", self._mark, 1, "EX", _MARK_SECONDS), *writes, *self._last]
        packed = b"".join(map(self._packed, commands))
        for attempt in retrying((redis.ConnectionError, redis.TimeoutError), _RESEND_SECONDS):
            with attempt:
                return bool(self._client.eval(_SCRIPT, 1, self._mark, packed))
        raise AssertionError("the last attempt raises")

    def _packed(self, words: tuple[Any, ...]) -> bytes:
        encoded = [bytes(self._encode(word)) for word in words]
        return len(words).to_bytes(4) + b"".join(len(word).to_bytes(4) + word for word in encoded)
