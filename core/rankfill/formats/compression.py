"""gzip, under a limit on what it unpacks to."""

import gzip
import io
from collections.abc import Callable, Iterator
from typing import IO

from rankfill.formats.damage import blaming

MAGIC = b"\x1f\x8b"
_TELLING_BYTES = 1 << 27


def unpacked(packed: IO[bytes], check_size: Callable[[int], None]) -> Iterator[bytes]:
    """The size is checked in a first pass that keeps nothing, so a bomb takes no memory or disk.

    Unpacking gigabytes takes seconds, so after a good part the rest is taken to swell at the same rate.
    """
    packed_size = packed.seek(0, io.SEEK_END)
    packed.seek(0)
    with blaming("gzip", gzip.BadGzipFile), gzip.open(packed) as file:
        size = 0
        while piece := file.read(1 << 20):
            size += len(piece)
            check_size(size * packed_size // packed.tell() if size >= _TELLING_BYTES else size)
        file.seek(0)
        while piece := file.read(1 << 20):
            yield piece
