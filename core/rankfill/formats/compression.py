"""gzip, under a limit on what it unpacks to."""

import gzip
from collections.abc import Callable, Iterator
from typing import IO

from rankfill.formats.damage import blaming

MAGIC = b"\x1f\x8b"


def unpacked(packed: IO[bytes], check_size: Callable[[int], None]) -> Iterator[bytes]:
    """The size is checked in a first pass that keeps nothing, so a bomb takes no memory or disk."""
    with blaming("gzip", gzip.BadGzipFile), gzip.open(packed) as file:
        size = 0
        while piece := file.read(1 << 20):
            check_size(size := size + len(piece))
        file.seek(0)
        while piece := file.read(1 << 20):
            yield piece
