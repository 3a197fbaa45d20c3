"""Libraries report a broken file in many ways. Callers get one."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from rankfill.data.errors import InvalidInput, RankfillError

_DAMAGE = ValueError, LookupError, TypeError, EOFError, SyntaxError, RuntimeError, AttributeError, OverflowError


@contextmanager
def blaming(format_name: str, *more: type[Exception]) -> Iterator[None]:
    kinds: tuple[type[Exception], ...] = (*_DAMAGE, zipfile.BadZipFile, zlib.error, *more)
    try:
        yield
    except RankfillError:
        raise
    except kinds as error:
        raise InvalidInput(f"This is not a valid {format_name} file: it is damaged, or of another format.") from error
