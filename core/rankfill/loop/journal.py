"""How far a job has come, so that another attempt can go on from there.

A job's runs follow from its input alone. A second attempt so makes the same calls in the same order, and is handed
what the first one got from them.
"""

import time
from collections.abc import Callable
from typing import Any, Protocol


class Checkpoints(Protocol):
    def load(self) -> Any: ...

    def is_due(self) -> bool: ...

    def save(self, state: Any) -> None: ...


class Memory:
    """A solver's loop variables. It recalls them before its loop, and keeps them before each yield."""

    def __init__(self) -> None:
        self.values: tuple[Any, ...] = ()

    def recall[*Ts](self, *initial: *Ts) -> tuple[*Ts]:
        return self.values or initial

    def keep(self, *values: Any) -> None:
        self.values = values


class Journal:
    """The outcomes of the finished stages, and the state of the one under way."""

    def __init__(self, checkpoints: Checkpoints | None) -> None:
        self._checkpoints = checkpoints
        earlier: tuple[list[Any], Any, float] = (checkpoints and checkpoints.load()) or ([], None, 0.0)
        self._finished, self._under_way, seconds = earlier
        self._started = time.perf_counter() - seconds
        self._position = self._depth = 0

    @property
    def seconds(self) -> float:
        """Of all attempts."""
        return time.perf_counter() - self._started

    def once[T](self, stage: Callable[[], T]) -> T:
        """Its outcome, from the earlier attempt if that came so far. Stages within it are not noted."""
        is_noted = self._checkpoints is not None and not self._depth
        if is_noted and self._position < len(self._finished):
            self._position += 1
            return self._finished[self._position - 1]
        self._depth += 1
        outcome = stage()
        self._depth -= 1
        if is_noted:
            self._finished.append(outcome)
            self._position, self._under_way = len(self._finished), None
        self.offer(lambda: None)
        return outcome

    def left_off(self) -> Any:
        """The state that the present stage last offered in the earlier attempt, if any."""
        return self._under_way if self._depth == 1 else None

    def offer(self, state: Callable[[], Any]) -> None:
        if self._checkpoints and self._checkpoints.is_due():
            self._checkpoints.save((self._finished, state() if self._depth == 1 else None, self.seconds))
