"""How much work a request is. It starts in a thread of the API, and moves to a helper process if it is more."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum

from rankfill.data.intake import SizeLimits

BYTES_A_CELL = 5


class Tier(Enum):
    """The most work that each takes, in cells: about a tenth of a microsecond each."""

    THREAD = 100_000
    BRIEF = 5_000_000
    """A helper process."""
    LONG = math.inf
    """A helper process that gives way to all other work but jobs."""


class Heavier(Exception):
    """The work must start again, in this tier."""

    @property
    def tier(self) -> Tier:
        return self.args[0]


_tier = ContextVar("tier", default=Tier.LONG)


def expect(cells: float) -> None:
    """Call before that much work, and before anything that must not be done twice."""
    if cells > _tier.get().value:
        raise Heavier(next(tier for tier in Tier if cells <= tier.value))


def expect_isolation() -> None:
    expect(Tier.BRIEF.value)


@contextmanager
def working_in(tier: Tier) -> Iterator[None]:
    token = _tier.set(tier)
    try:
        yield
    finally:
        _tier.reset(token)


@dataclass(frozen=True)
class WeighingLimits(SizeLimits):
    """A reader checks each size as it learns of it, and so tells how much work a packed file holds."""

    def check_bytes(self, size: int) -> None:
        super().check_bytes(size)
        expect(size / BYTES_A_CELL)

    def check_shape(self, shape: tuple[int, ...]) -> None:
        super().check_shape(shape)
        expect(shape[0])

    def check_entries(self, count: int) -> None:
        super().check_entries(count)
        expect(count)
