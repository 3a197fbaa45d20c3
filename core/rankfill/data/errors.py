"""The errors that callers can act on. Their messages name the cause and are safe to show."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class RankfillError(Exception):
    """A request was refused or a fit failed. `code` is what a failed job would have as `error.code`."""

    code = "invalid_input"


class InvalidInput(RankfillError, ValueError):
    """The data or the parameters make no sense."""

    causes: Sequence[Any] = ()
    """Of a file that was refused: each with its `message`, and the `choices` of options that settle it."""


class TooLarge(RankfillError):
    """The input is past a stated limit."""


class Failed(RankfillError):
    """The work was started, and gives no result."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


@contextmanager
def refusing() -> Iterator[None]:
    """Around code that cannot import these classes, and raises ValueError or TypeError for a caller's mistake."""
    try:
        yield
    except RankfillError:
        raise
    except (ValueError, TypeError) as error:
        raise InvalidInput(str(error)) from None
